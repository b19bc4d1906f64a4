"""The extension point for drivers."""

from abc import ABC, abstractmethod
from typing import Any

from ssplan.check import Check, Solution
from ssplan.objective import Objective
from ssplan.solver import Solver
from ssplan.space import SearchSpace


class Driver(ABC):
    """Runs a solver, has a check judge its work, and resumes or helps it until the answer stands."""

    def __init__(self, space: SearchSpace, options: Any = None) -> None:
        self.space = space
        self.options = options

    @abstractmethod
    def drive(self, solver: Solver, check: Check) -> None:
        """Sets the status of `check.solution`, unless `Stopped` passes through."""

    def want_fallback(self, objective: Objective) -> None:  # noqa: B027 (optional)
        """Says, before `drive`, that a limit would report the best policy so far under this objective."""

    def fallback(self) -> Solution | None:
        """That policy, closed and evaluated, if it has one. Its space may have an SSP of its own.

        Once that policy is proven to be within the gap, `drive` may raise `Stopped("solved")`.
        """
        return None

    def improvise(self, seconds: float) -> None:  # noqa: B027 (optional)
        """Called after a limit, when it may take so long to improve its `fallback`."""

    def lower_bound(self) -> float:
        """The bound that it would report at a limit, for the progress display."""
        return 0.0

    def counters(self) -> dict[str, Any]:
        """The plugin's own figures for the result's statistics."""
        return {}
