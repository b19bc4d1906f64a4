"""Drops the actions that have no effect."""

import numpy as np

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.reductions import UNDER_LIMITS
from ssplan.reduction import Reduction
from ssplan.task import GroundTask


class IdleActions(Reduction):
    order = -20

    def reduce(self, task: GroundTask) -> GroundTask:
        effects = task.effects
        sizes = np.diff(effects.adds.starts) + np.diff(effects.deletes.starts) + np.diff(effects.draws.starts)
        return task.with_actions(sizes[task.action_effects] > 0)


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "Drops actions that have no effect."
    return [Plugin("reduction", "idle-actions", IdleActions, summary, keeps=UNDER_LIMITS)]
