"""Drops the actions that apply only once the goal is lost for good."""

import numpy as np

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.reductions import UNDER_LIMITS
from ssplan.reduction import Reduction
from ssplan.task import GroundTask


class DeadEndPruning(Reduction):
    """Such an action requires a rival of a goal fact that no effect can bring about."""

    order = -40

    def reduce(self, task: GroundTask) -> GroundTask:
        variables, required = task.fact_variables, task.preconditions
        achievable = np.zeros(task.fact_count, bool)
        achievable[task.effects.adds.items] = True
        achievable[task.variable_starts[variables[task.effects.deletes.items]]] = True
        irrecoverable = task.goal_facts[~achievable[task.goal_facts]]
        fatal = np.isin(variables, variables[irrecoverable])
        fatal[irrecoverable] = False
        return task.with_actions(np.diff(required.where(fatal[required.items]).starts) == 0)


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "Drops actions that apply only once the goal is lost for good."
    return [Plugin("reduction", "dead-end-pruning", DeadEndPruning, summary, keeps=UNDER_LIMITS)]
