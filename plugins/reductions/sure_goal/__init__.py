"""Drops the actions that apply only where another, which costs no more, is sure to reach the goal."""

import numpy as np

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.reductions import UNDER_LIMITS
from ssplan.reduction import Reduction
from ssplan.task import TRUE, GroundTask, Ints


class SureGoal(Reduction):
    order = -35

    def undominated(self, task: GroundTask) -> Ints:
        """Flags for the actions to keep. A format may call it on a task of its own."""
        if task.goal_formula != TRUE:
            return np.ones(task.action_count, np.int32)
        from ssplan.plugins.reductions.sure_goal._dominance import undominated

        return undominated(task, self.monitor)

    def reduce(self, task: GroundTask) -> GroundTask:
        return task.with_actions(self.undominated(task))


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "Drops actions that apply only where one that costs no more is sure to reach the goal."
    return [Plugin("reduction", "sure-goal", SureGoal, summary, keeps=(*UNDER_LIMITS, "discount"))]
