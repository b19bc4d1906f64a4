"""Chooses patterns, and projects a task onto them."""

import math
from collections.abc import Iterator
from functools import cache

from ssplan.context import Context
from ssplan.plugins.heuristics._combination import Pattern
from ssplan.plugins.heuristics._mutexes import Mutexes
from ssplan.plugins.heuristics._projection import Projection
from ssplan.plugins.heuristics._structure import Structure, TooLarge


def systematic(structure: Structure, size: int) -> Iterator[Pattern]:
    """Patterns of up to `size` variables, smallest first, in which every variable can bear on a goal.

    They grow from a goal's variable, by a variable that one of theirs depends on or by a related goal's.
    Up to size 2 these are the interesting patterns of Pommerening, Röger and Helmert (IJCAI 2013).
    """
    goals = set(structure.goal_variables)

    @cache
    def extensions(variable: int) -> list[int]:
        return sorted(goals.intersection(structure.companions(variable)).union(structure.causes(variable)))

    layer: list[Pattern] = [(goal,) for goal in structure.goal_variables]
    yield from layer
    while layer and len(layer[0]) < size:
        larger: dict[Pattern, None] = {}
        for pattern in layer:
            for added in (other for variable in pattern for other in extensions(variable)):
                grown = tuple(sorted({*pattern, added}))
                if added not in pattern and grown not in larger:
                    larger[grown] = None
                    yield grown
        layer = list(larger)


def project(
    context: Context, structure: Structure, pattern: Pattern, allowance: int, mutexes: Mutexes | None = None
) -> Projection | None:
    """None if that takes more work than `allowance`."""
    try:
        return Projection(structure, pattern, allowance, context.objective.give_up_cost == math.inf, mutexes)
    except TooLarge:
        return None
