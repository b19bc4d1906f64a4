"""A plain function of the user's states, as a heuristic."""

import math
from collections.abc import Callable
from typing import Any

from ssplan import terms
from ssplan.context import Context
from ssplan.heuristic import Heuristic
from ssplan.plugin import EVERY_OBJECTIVE, Plugin


def as_plugin(function: Callable[[Any], float], admissible: bool) -> Plugin:
    # The brackets keep it apart from an installed plugin of the same name.
    name = getattr(function, "__name__", "function").strip("<>") + "()"
    return Plugin(
        "heuristic",
        name,
        lambda context, _: _FunctionHeuristic(context, function),
        admissible_for=EVERY_OBJECTIVE if admissible else (),
    )


class _FunctionHeuristic(Heuristic):
    def __init__(self, context: Context, function: Callable[[Any], float]) -> None:
        super().__init__(context)
        self._function = function
        self._model = terms.undiscounted(self.ssp)
        self._is_translated = self.ssp.maximises or self.ssp.value_offset != 0

    def estimate(self, state: int) -> float:
        objective = self.context.objective
        if self._model is not self.ssp and self._model.is_goal(state - 1):
            return terms.inward(self.ssp, 0)
        cost = terms.inward(self.ssp, self._function(self.ssp.state_label(state)))
        if cost < 0:
            return 0 if self._is_translated else cost
        # The function estimates the way to a goal, which says nothing where actions or dead ends are free.
        if cost < math.inf and (objective.cost_scale == 0 or objective.give_up_cost == 0):
            return 0
        return cost
