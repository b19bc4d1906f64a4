"""A policy, as a run returns it."""

import attrs

from ssplan.ssp import SSP
from ssplan.task import Ints


@attrs.frozen(eq=False, kw_only=True)
class Policy:
    ssp: SSP
    states: Ints
    """The states, other than goals, that the policy can reach."""
    actions: Ints
    """Its action in each of `states`; -1 gives up."""
    dead_ends: str
    penalty: float
    costs: str | None
