"""A disjunctive landmark that holds in every state."""

import attrs

from ssplan.task import Floats, Ints


@attrs.frozen(repr=False, slots=False)
class Landmark:
    """From a state with none of `facts`, every path to a goal takes one of `actions`."""

    facts: tuple[int, ...]
    actions: Ints = attrs.field(eq=False)
    chances: Floats = attrs.field(eq=False)
    """For each action, a bound on the probability that it makes one of the facts true, or reaches a goal."""
