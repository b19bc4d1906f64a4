"""Keeps the first of the actions that differ only in their names."""

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.reductions import BISIMULATION
from ssplan.reduction import Reduction
from ssplan.task import GroundTask


class EqualActions(Reduction):
    order = -10

    def reduce(self, task: GroundTask) -> GroundTask:
        from ssplan.plugins.reductions.equal_actions._duplicates import first_of_their_kind

        return task.with_actions(first_of_their_kind(task, self.monitor))


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "Merges actions with the same precondition, effect and cost."
    return [Plugin("reduction", "equal-actions", EqualActions, summary, keeps=BISIMULATION)]
