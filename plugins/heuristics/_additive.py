"""The canonical combination of pattern databases (Haslum et al., AAAI 2007): every additive set of them."""

from collections.abc import Iterator
from functools import cache
from itertools import islice

from ssplan.monitor import Monitor
from ssplan.plugins.heuristics._combination import Pattern
from ssplan.plugins.heuristics._structure import Structure

_MOST_SETS = 500


def additive_sets(structure: Structure, patterns: list[Pattern], monitor: Monitor) -> list[list[int]]:
    """The maximal sets of patterns, by index, of which no action changes two.

    Where they are too many, those with early patterns are preferred. Every pattern is in some set.
    """
    holders = [0] * structure.task.variable_count
    for index, pattern in enumerate(patterns):
        for variable in pattern:
            holders[variable] |= 1 << index

    @cache
    def changed_with(variable: int) -> int:
        found = holders[variable]
        for other in structure.companions(variable):
            found |= holders[other]
        return found

    conflicts = [0] * len(patterns)
    for index, pattern in enumerate(patterns):
        for variable in pattern:
            conflicts[index] |= changed_with(variable)
    sets = list(islice(_independent_sets(conflicts, monitor), _MOST_SETS))
    return sets + [[index] for index in sorted(set(range(len(patterns))).difference(*sets))]


def _independent_sets(conflicts: list[int], monitor: Monitor) -> Iterator[list[int]]:
    """Bron and Kerbosch's search, on bit sets. A vertex is in conflict with itself."""
    stack: list[tuple[list[int], int, int]] = [([], (1 << len(conflicts)) - 1, 0)]
    for _ in range(100 * _MOST_SETS + len(conflicts)):
        if not stack:
            return
        monitor.poll()
        chosen, candidates, excluded = stack.pop()
        if not candidates | excluded:
            yield chosen
        # A maximal set holds the pivot or a vertex in conflict with it.
        elif branches := candidates & conflicts[_lowest(excluded or candidates)]:
            vertex = _lowest(branches)
            stack.append((chosen, candidates & ~(1 << vertex), excluded | 1 << vertex))
            stack.append(([*chosen, vertex], candidates & ~conflicts[vertex], excluded & ~conflicts[vertex]))


def _lowest(bits: int) -> int:
    return (bits & -bits).bit_length() - 1
