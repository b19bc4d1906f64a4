"""Merges states that differ only in the names of interchangeable objects."""

import attrs

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.reductions import BISIMULATION
from ssplan.reduction import Reduction
from ssplan.task import GroundTask


class Symmetry(Reduction):
    order = 20

    def reduce(self, task: GroundTask) -> GroundTask:
        from ssplan.plugins.reductions.symmetry._objects import with_symmetries

        if not len(task.interchangeable) and not task.formulas.is_circuit:
            task = with_symmetries(task, self.monitor)
        if not len(task.interchangeable):
            return task
        from ssplan.plugins.reductions.symmetry._orbits import Orbits

        if Orbits in task.canonicalisers:
            return task
        return attrs.evolve(task, canonicalisers=(*task.canonicalisers, Orbits))


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "Merges states that differ only in the names of interchangeable objects."
    return [Plugin("reduction", "symmetry", Symmetry, summary, keeps=BISIMULATION)]
