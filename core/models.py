"""The two ways to state a model in Python. The formats `python` and `matrix` turn them into SSPs."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import attrs


class Model(ABC):
    """A model over any hashable states and actions, of which only the part that matters is explored.

    Define `initial_state` or `initial_distribution`; `actions` and `outcomes`; and `is_goal`, unless the
    model is discounted. Every action costs 1 unless you define `cost`, or `reward` and `largest_reward`.
    """

    largest_reward: float = 0.0
    """No action earns more than this, or costs less than its negative. Above 0 it needs a discount."""

    def initial_state(self) -> Hashable:
        raise NotImplementedError("define initial_state or initial_distribution")

    def initial_distribution(self) -> Mapping[Any, float] | Iterable[tuple[Any, float]]:
        """The initial states with their probabilities."""
        return [(self.initial_state(), 1.0)]

    def is_goal(self, state: Any) -> bool:
        """A run ends in a goal, and from then on costs and earns nothing."""
        return False

    @abstractmethod
    def actions(self, state: Any) -> Iterable[Any]:
        """The applicable actions. Their order decides ties."""

    @abstractmethod
    def outcomes(self, state: Any, action: Any) -> Mapping[Any, float] | Iterable[tuple[Any, float]]:
        """`(successor, probability)` pairs, or a mapping. A successor may be listed more than once."""

    def cost(self, state: Any, action: Any) -> float:
        """The action's expected cost in this state."""
        return 1.0

    def reward(self, state: Any, action: Any) -> float:
        """The action's expected reward. If a subclass defines this, results are rewards too."""
        return -self.cost(state, action)


@attrs.frozen(eq=False)
class Matrices:
    """An explicit model with S states and A actions, in pymdptoolbox's layout."""

    transitions: Any
    """An array of shape (A, S, S), or A matrices of shape (S, S), dense or scipy.sparse."""
    rewards: Any = None
    """Of shape (S, A), (S,) or (A, S, S); the last may be A matrices, dense or sparse."""
    costs: Any = attrs.field(default=None, kw_only=True)
    """In place of `rewards`, in the same shapes. With neither, every action costs 1."""
    goals: Any = attrs.field(default=None, kw_only=True)
    """State numbers, or S booleans. Without a discount the default is the absorbing states that are free."""
    initial: Any = attrs.field(default=None, kw_only=True)
    """A state's number, or S probabilities. By default all are equally likely, so that all get solved."""
    available: Any = attrs.field(default=None, kw_only=True)
    """Booleans of shape (S, A): which actions are applicable where. By default all are."""
