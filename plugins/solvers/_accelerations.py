"""The accelerations that solvers share. Each is on unless it is switched off, or --plain is given."""

import attrs

from ssplan.plugin import option
from ssplan.space import SearchSpace


@attrs.frozen(eq=False, repr=False, slots=False)
class Simplifications:
    self_loops: bool | None = option(None, "Let an action that may change nothing stand for repeating it.")
    twins: bool | None = option(None, "Keep only the cheapest of the actions with the same outcomes.")


@attrs.frozen(eq=False, repr=False, slots=False)
class SweepOptions(Simplifications):
    monotone: bool | None = option(None, "Never lower a value, which spreads the heuristic's best estimates.")


@attrs.frozen(eq=False, repr=False, slots=False)
class SearchOptions(SweepOptions):
    sticky: bool | None = option(None, "Keep the policy's action while it is within epsilon/2 of the best.")


@attrs.frozen(eq=False, repr=False, slots=False)
class EnvelopeOptions(SearchOptions):
    labels: bool | None = option(None, "Sweep by components, and pass by those that are solved for good.")
    eliminate: bool = option(False, "Keep upper bounds too, and drop the actions that they rule out.")


def is_on(space: SearchSpace, chosen: bool | None) -> bool:
    """By default, those that rely on lower bounds need an admissible heuristic."""
    return space.heuristic.admissible and not space.plain if chosen is None else chosen


def simplify(space: SearchSpace, options: Simplifications) -> None:
    space.simplify(self_loops=options.self_loops, twins=options.twins)
