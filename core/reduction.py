"""The extension point for reductions. See docs/explanations/reductions.md."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Protocol, TypeAlias

from ssplan.monitor import Monitor
from ssplan.task import GroundTask, Ints

__all__ = ["Lifter", "Original", "Reduction"]

Original: TypeAlias = GroundTask | Callable[[Monitor], GroundTask] | None


class Reduction(ABC):
    """Makes a ground task smaller, and keeps its optimum for the objectives in its plugin's `keeps`.

    It may drop or split actions, drop atoms, and add a canonicaliser. What remains keeps its name, its cost
    and its outcomes, so a policy of the reduced task is one of the user's, with the same value.
    """

    order: ClassVar[int] = 0
    """Reductions run in this order. Canonicalisers come after 0, since dropping an action could spoil one."""

    def __init__(self, monitor: Monitor, options: Any = None) -> None:
        self.monitor = monitor
        self.options = options

    @abstractmethod
    def reduce(self, task: GroundTask) -> GroundTask:
        """The reduced task; `task` itself if there is nothing to gain."""


class Lifter(Protocol):
    """Restates a policy over representatives for the states that they stand for."""

    @property
    def ssp(self) -> Any:
        """A `GroundSSP` of the same task that is not folded. It numbers the states below."""

    def action(self, state: int) -> int:
        """The action, or -1 to give up. A `KeyError` if the state's representative has none."""

    def counterpart(self, state: int, action: int) -> int:
        """The action that does in this state what `action` does in its representative.

        Only policies that draw, or that count steps, need it.
        """

    def table(self, monitor: Monitor) -> tuple[Ints, Ints, Ints]:
        """The states that the policy reaches, its actions, and the places of their representatives."""
