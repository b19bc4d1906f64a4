"""The extension point for transforms."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar

from ssplan.check import Solution
from ssplan.objective import Objective

if TYPE_CHECKING:
    from ssplan.run import Run


class Transform(ABC):
    """Says what to do about dead ends, by stating an objective and asking for one or more solves."""

    needs_space: ClassVar[bool] = True
    """Whether it reads a solution's search space. If not, a whole model may be solved without one."""

    def __init__(self, run: "Run", options: Any = None) -> None:
        self.run = run
        self.options = options

    @abstractmethod
    def objective(self) -> Objective:
        """The costs by which a finished policy is evaluated."""

    def solve(self) -> Solution:
        return self.run.solve(self.objective())
