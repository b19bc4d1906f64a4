"""What the FF program and the built-in search have in common."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ssplan.task import Ints


class Plan(NamedTuple):
    actions: list[int]
    states: Sequence[Sequence[int] | Ints]
    """The state after each action, as each variable's fact."""


class NoAnswer(Exception):
    """A planner neither found a plan nor ruled one out. The text says why."""


class Planner(Protocol):
    """Plans for one task, in which it may pick the outcome of every action."""

    def plan(self, facts: Ints) -> Plan | None:
        """A way from this state to a goal, or None if there is none. May raise `NoAnswer`."""
