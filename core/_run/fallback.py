"""Keeps the policy that a run reports if a limit ends it, and the record of its bounds."""

from typing import Any

import attrs

from ssplan.check import Solution
from ssplan.driver import Driver
from ssplan.objective import Objective


class Fallback:
    def __init__(self) -> None:
        self._driver: Driver | None = None
        self._objective: Objective | None = None
        self._earlier: Solution | None = None

    def follow(self, driver: object, objective: Objective | None) -> None:
        """Asks the driver of a new solve for policies under this objective."""
        self.release()
        if objective is None or objective.restriction is not None or not isinstance(driver, Driver):
            return
        if objective != self._objective:
            self._earlier = None
        self._driver, self._objective = driver, objective
        driver.want_fallback(objective)

    def release(self) -> None:
        """Lets go of a finished solve."""
        self._earlier, self._driver = self._best(), None

    def improvise(self) -> None:
        if self._driver is not None:
            self._driver.improvise()

    def merged(self, solution: Solution | None) -> Solution | None:
        """The solution with the fallback policy, if that is the better one."""
        best = self._best()
        if best is None or solution is None:
            return solution or best
        if solution.space.context.objective != self._objective or _cost(solution) <= _cost(best):
            return solution
        fields = ("space", "value", "goal_probability", "states", "actions", "values", "draws")
        merged = attrs.evolve(solution, **{name: getattr(best, name) for name in fields})
        if merged.lower_bound is not None:
            merged.lower_bound = min(merged.lower_bound, _cost(best))
        return merged

    def bounds(self, solution: Solution | None) -> dict[str, Any]:
        """Both bounds in the user's units, as `Progress` has them."""
        shown, driver = self.merged(solution), self._driver
        if shown is None:
            return {}
        objective, bound = shown.space.context.objective, shown.lower_bound
        if bound is not None and solution and driver and driver.space is solution.space:
            bound = min(max(bound, driver.lower_bound()), _cost(shown))
        low, high = objective.to_user(bound), objective.to_user(shown.value)
        low, high = (high, low) if objective.maximises else (low, high)
        return {"lower_bound": low, "upper_bound": high}

    def _best(self) -> Solution | None:
        found = filter(None, [self._earlier, self._driver and self._driver.fallback()])
        return min(found, key=_cost, default=None)


def _cost(solution: Solution) -> float:
    return float("inf") if solution.value is None else solution.value
