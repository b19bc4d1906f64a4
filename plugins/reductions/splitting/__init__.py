"""Splits an action on the conditions of its effects, where that gives few parts."""

import attrs
import numpy as np

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin, option
from ssplan.plugins.reductions import UNDER_LIMITS
from ssplan.reduction import Reduction
from ssplan.task import TRUE, GroundTask

_LARGE_TABLE = 32


@attrs.frozen(eq=False, repr=False, slots=False)
class Options:
    max_parts: int = option(
        16,
        "An action that would have more parts stays whole.",
        [attrs.validators.ge(1), attrs.validators.le(1024)],
    )


class Splitting(Reduction):
    order = -25

    def reduce(self, task: GroundTask) -> GroundTask:
        if not task.has_conditional_effects or task.formulas.is_circuit or _has_large_table(task):
            return task
        from ssplan.plugins.reductions.splitting._parts import split

        found = split(task, (self.options or Options()).max_parts, self.monitor)
        if found is None:
            return task
        origins, arrays = found
        arrays["minimum_costs"] = np.maximum(arrays["minimum_costs"], task.minimum_costs[origins])
        return attrs.evolve(task, action_names=task.names_of(origins), **arrays)


def _has_large_table(task: GroundTask) -> bool:
    """Its actions would stay whole, and each would get a copy of it. See shared/task/tables.pxd."""
    effects = task.effects
    mentions = (effects.draw_conditions == TRUE) & (np.diff(effects.branch_starts) == 1)
    tables = effects.branch_effects[effects.branch_starts[:-1][mentions]]
    return bool((np.diff(effects.draws.starts)[tables] > _LARGE_TABLE).any())


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "Splits an action on the conditions of its effects, where that gives few parts."
    # It would keep a discount too, but hide from heuristics that some action always applies.
    return [Plugin("reduction", "splitting", Splitting, summary, options=Options, keeps=UNDER_LIMITS)]
