"""Systematic pattern generation."""

from collections.abc import Iterator
from functools import cache

from ssplan.plugins.heuristics.pdbs._lookup_tables import Pattern
from ssplan.plugins.shared.task.analysis import TaskAnalysis


def systematic(analysis: TaskAnalysis, size: int) -> Iterator[Pattern]:
    """Patterns of up to `size` variables, smallest first, in which every variable can bear on a goal.

    They grow from a goal's variable, by a variable that one of theirs depends on or by a related goal's.
    Up to size 2 these are the interesting patterns of Pommerening, Röger and Helmert (IJCAI 2013).
    """
    goals = set(analysis.goal_variables)

    @cache
    def extensions(variable: int) -> list[int]:
        return sorted(goals.intersection(analysis.companions(variable)).union(analysis.causes(variable)))

    layer: list[Pattern] = [(goal,) for goal in analysis.goal_variables]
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
