"""Heuristics of the ground task under a discount."""

from ssplan.context import Context
from ssplan.heuristic import Heuristic
from ssplan.settings import Selection


def guidance(context: Context, selection: Selection) -> Heuristic:
    """The selected heuristic for `context.ssp`, which is a `Discounted`."""
    return context.heuristic("zero")
