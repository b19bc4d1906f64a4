"""The extension point for drivers."""

from abc import ABC, abstractmethod
from typing import Any

from ssplan.check import Check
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

    def counters(self) -> dict[str, Any]:
        """The plugin's own figures for the result's statistics."""
        return {}
