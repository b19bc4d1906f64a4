"""The canonical combination of pattern databases (Haslum et al., AAAI 2007): every additive set of them."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import islice

import numpy as np

from ssplan import log
from ssplan.context import Context
from ssplan.monitor import Monitor
from ssplan.plugins.heuristics._estimator import initial_facts
from ssplan.plugins.heuristics.pdbs._cost_partitioning import CostPartitioning
from ssplan.plugins.heuristics.pdbs._lookup_tables import Combination, LookupTable, Pattern
from ssplan.plugins.heuristics.pdbs._max_lookup import MaxLookup
from ssplan.plugins.heuristics.pdbs._projection import Projection, project
from ssplan.plugins.heuristics.pdbs._systematic_patterns import systematic
from ssplan.plugins.shared.task.analysis import TaskAnalysis

_MOST_SETS = 500
_WORK_OF_ONE_EFFORT = 20_000_000


def _projections(context: Context, analysis: TaskAnalysis, size: int, effort: int) -> Iterator[Projection]:
    allowance = min(effort * _WORK_OF_ONE_EFFORT, 1 << 50)
    limit = analysis.work + 2 * allowance
    for count, pattern in enumerate(systematic(analysis, size)):
        if analysis.work > limit and len(pattern) > 1:
            log.info(f"pdb: stopped after {count} patterns; raise 'effort' for more")
            return
        if (projection := project(context, analysis, pattern, allowance)) is not None:
            yield projection


def _adds_nothing(table: LookupTable, singles: dict[Pattern, LookupTable], sizes: list[int]) -> bool:
    """Whether the table of one of the pattern's variables is as good everywhere."""
    for place, variable in enumerate(table.pattern):
        if len(table.pattern) > 1 and (variable,) in singles:
            stride = math.prod(sizes[other] for other in table.pattern[:place])
            single = singles[variable,].values[:, None]
            if (table.values.reshape(-1, len(single), stride) <= single * (1 + 1e-7)).all():
                return True
    return False


def _combine(members: list[tuple[LookupTable, float]], penalty: float) -> Combination:
    """Adds the tables whose needs fit into the penalty together. The others are factors."""
    combination, left = Combination(), penalty
    for table, needed in sorted(members, key=lambda member: member[1]):
        left -= needed
        (combination.summands if left >= 0 and needed < penalty else combination.factors).append(table)
    return combination


def canonical_pdbs(context: Context, size: int, effort: int) -> MaxLookup:
    """The best sum over the systematic patterns of up to `size` variables."""
    analysis, whole = TaskAnalysis(context.task, context.monitor), CostPartitioning(context)
    sizes = np.diff(context.task.variable_starts).tolist()
    start = initial_facts(context)
    tables: dict[Pattern, LookupTable] = {}
    initial, needed = {}, {}
    for projection in _projections(context, analysis, size, effort):
        database = whole.solve(projection)
        table = database.table()
        if table.values.max() > 0 and not _adds_nothing(table, tables, sizes):
            tables[table.pattern] = table
            initial[table.pattern] = database.value(start)
            needed[table.pattern] = database.needed_penalty()
    patterns = sorted(tables, key=lambda pattern: -round(initial[pattern] / len(pattern), 6))
    members = [(tables[pattern], needed[pattern]) for pattern in patterns]
    sets = additive_sets(analysis, patterns, context.monitor)
    return MaxLookup(context, [_combine([members[index] for index in each], whole.penalty) for each in sets])


def additive_sets(analysis: TaskAnalysis, patterns: list[Pattern], monitor: Monitor) -> list[list[int]]:
    """The maximal sets of patterns, by index, of which no action changes two.

    Where they are too many, those with early patterns are preferred. Every pattern is in some set.
    """
    holders = [0] * analysis.task.variable_count
    for index, pattern in enumerate(patterns):
        for variable in pattern:
            holders[variable] |= 1 << index

    @cache
    def changed_with(variable: int) -> int:
        found = holders[variable]
        for other in analysis.companions(variable):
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
