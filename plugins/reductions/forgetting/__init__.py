"""Merges states that differ only in variables that can never again matter."""

import attrs

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.reductions import BISIMULATION
from ssplan.reduction import Reduction
from ssplan.task import GroundTask


class Forgetting(Reduction):
    order = 10

    def reduce(self, task: GroundTask) -> GroundTask:
        from ssplan.plugins.reductions.forgetting._witnesses import Forgetter, forgettable

        if task.formulas.is_circuit and task.forgettable is None:
            return task
        found = forgettable(task, self.monitor) if task.forgettable is None else task.forgettable
        if found is None or (found is task.forgettable and Forgetter in task.canonicalisers):
            return task
        return attrs.evolve(task, forgettable=found, canonicalisers=(Forgetter, *task.canonicalisers))


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "Forgets a variable once no action that reads it can ever apply."
    return [Plugin("reduction", "forgetting", Forgetting, summary, keeps=BISIMULATION)]
