"""The extension point for checks, and the outcome of one solve."""

from abc import ABC, abstractmethod
from typing import Any

import attrs

from ssplan.solver import Solver
from ssplan.space import SearchSpace
from ssplan.task import Floats, Ints


@attrs.define(kw_only=True)
class Solution:
    """What is known about one objective. A check keeps it current, so that a limit loses nothing."""

    space: SearchSpace
    status: str | None = None
    """`solved`, `unsolvable` or `improper`; None while the solve goes on."""
    value: float | None = None
    lower_bound: float | None = None
    goal_probability: float | None = None
    states: Ints | None = None
    """The states, other than goals, that the evaluated policy can reach."""
    actions: Ints | None = None
    """Its action in each of `states`; -1 gives up."""
    values: Floats | None = None
    """Its expected cost from each of `states`."""
    initial_heuristic: float | None = None
    notes: list[str] = attrs.field(factory=list)


class Check(ABC):
    """Runs a solver, and resumes it until its answer can be trusted."""

    def __init__(self, space: SearchSpace, options: Any = None) -> None:
        self.space = space
        self.options = options
        self.solution = Solution(space=space, initial_heuristic=space.initial_estimate())

    @abstractmethod
    def drive(self, solver: Solver) -> None:
        """Fills in `solution`, also as far as it can when `Stopped` passes through."""

    def counters(self) -> dict[str, Any]:
        """The plugin's own figures for the result's statistics."""
        return {}
