"""What a solve minimises."""

import math
from typing import Protocol

import attrs


class Restriction(Protocol):
    """Limits, state by state, what a policy may do."""

    def allows(self, state: int, action: int) -> bool: ...

    def may_give_up(self, state: int) -> bool: ...


@attrs.frozen(kw_only=True)
class Objective:
    """The least expected cost of a policy that is sure to end, in a goal or by giving up.

    A heuristic may ignore `restriction`: with every action allowed, and giving up allowed everywhere,
    no state costs more.
    """

    name: str
    """What heuristics declare themselves admissible for."""
    cost_scale: float = 1.0
    """The factor on the SSP's action costs; 0 makes actions free."""
    give_up_cost: float = math.inf
    """The paper's D. Infinite where a run may not give up."""
    restriction: Restriction | None = None
