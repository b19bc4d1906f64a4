"""Counterexample-guided pattern selection (Rovner et al., ICAPS 2019; Klößner et al., ICAPS 2022).

A pattern starts as one goal variable. Its projection is solved, and the policy is run on the real task. A
variable that stops the run is a flaw, and joins the pattern, until no flaw is left or the work is used up.
"""

import contextlib
import math
import random
from collections.abc import Sequence
from typing import NamedTuple

from ssplan.context import Context
from ssplan.plugins.heuristics.pdbs._cost_partitioning import CostPartitioning
from ssplan.plugins.heuristics.pdbs._flaws import FlawFinder
from ssplan.plugins.heuristics.pdbs._lookup_tables import Pattern
from ssplan.plugins.heuristics.pdbs._pattern_database import PatternDatabase
from ssplan.plugins.heuristics.pdbs._projection import Projection, project
from ssplan.plugins.shared.task.analysis import TaskAnalysis, TooLarge
from ssplan.plugins.shared.task.mutexes import Mutexes
from ssplan.task import Ints

_WORK_FOR_MUTEXES = 5_000_000
_CACHED_ITEMS = 150_000
_ITEMS_OF_OVERHEAD = 500
# A pattern is finished when so many variables have made it too large.
_FAILURES = 4
_BETTER, _NOTHING = 1 + 1e-4, 1e-9


class Effort(NamedTuple):
    projection: int
    """The most work for one projection."""
    deadline: int
    """The monitor's work at which to stop."""


class _Rated(NamedTuple):
    database: PatternDatabase
    value: float

    def gain_for_growth(self, larger: "_Rated") -> float:
        growth = larger.database.projection.state_count / self.database.projection.state_count
        return max(larger.value - self.value * _BETTER, 0) / math.log(max(growth, 1) + 0.2)


class Cegar:
    """Remembers its smaller projections, which serve under any costs."""

    def __init__(
        self, context: Context, analysis: TaskAnalysis, generator: random.Random, mutexes: Mutexes | None
    ) -> None:
        self._context, self._analysis, self._random = context, analysis, generator
        self._cache: dict[Pattern, Projection] = {}
        self._cached_items = 0
        self._refused: dict[Pattern, int] = {}
        self._mutexes = mutexes
        with contextlib.suppress(TooLarge):
            self._mutexes = mutexes or Mutexes(analysis, _WORK_FOR_MUTEXES)
        self._flaws = FlawFinder(analysis, self._mutexes, generator.getrandbits(64))

    def refine(
        self,
        partition: CostPartitioning,
        goals: Sequence[int],
        states: Ints,
        effort: Effort,
        *,
        share: float = 1.0,
        tries: int = 1,
    ) -> PatternDatabase | None:
        """The best database for `states` in what the partition has left; None if none is worth anything.

        The pattern starts with the first of `goals`, and may take in the others. If it has dead ends, it gets
        `share` of the penalty. Each step compares `tries` variables.
        """

        def rate(pattern: Pattern) -> _Rated | None:
            in_time = self._context.monitor.work < effort.deadline
            projection = self._project(pattern, effort.projection) if in_time else None
            if projection is None:
                return None
            database = partition.solve(projection, share if projection.has_dead_ends else 1)
            return _Rated(database, database.value(states[0]) + database.mean_value(states))

        def next_flaw(database: PatternDatabase, ignored: list[int], only_goals: bool) -> int | None:
            flaws = self._flaws.find(database, partition.costs, states[0], ignored, goals, only_goals)
            return max(flaws, key=lambda flaw: flaws[flaw] * (1 + self._random.random()), default=None)

        best = current = rate((goals[0],))
        too_large: list[int] = []
        while current is not None and current.value < math.inf and len(too_large) < _FAILURES:
            tried: dict[int, _Rated | None] = {}
            while len(tried) < tries:
                # Preconditions fail long before a goal is missed, so the second try asks for a missed goal.
                flaw = next_flaw(current.database, [*too_large, *tried], len(tried) == 1)
                if flaw is None:
                    break
                tried[flaw] = rate(tuple(sorted((*current.database.projection.pattern, flaw))))
            if not tried:
                break
            too_large += [flaw for flaw, rated in tried.items() if rated is None]
            current = max(filter(None, tried.values()), key=current.gain_for_growth, default=current)
            if best is None or current.value > best.value * _BETTER + _NOTHING:
                best = current
        return best.database if best is not None and best.value > _NOTHING else None

    def _project(self, pattern: Pattern, allowance: int) -> Projection | None:
        if pattern in self._cache:
            return self._cache[pattern]
        if 1.5 * self._refused.get(pattern, 0) >= allowance:
            return None
        projection = project(self._context, self._analysis, pattern, allowance, self._mutexes)
        if projection is None:
            self._refused[pattern] = allowance
        elif _items(projection) < _CACHED_ITEMS // 2:
            self._cache[pattern] = projection
            self._cached_items += _items(projection)
            while self._cached_items > _CACHED_ITEMS:
                self._cached_items -= _items(self._cache.pop(next(iter(self._cache))))
        return projection


def _items(projection: Projection) -> int:
    return projection.size + projection.table_size + _ITEMS_OF_OVERHEAD
