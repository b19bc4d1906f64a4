"""Grows a pattern by the variables that its policy stumbles over in the real task."""

import contextlib
import math
import random
from collections.abc import Sequence
from typing import NamedTuple

from ssplan.context import Context
from ssplan.plugins.heuristics._combination import Pattern
from ssplan.plugins.heuristics._database import Database
from ssplan.plugins.heuristics._flaws import FlawFinder
from ssplan.plugins.heuristics._mutexes import Mutexes
from ssplan.plugins.heuristics._operators import TooLarge
from ssplan.plugins.heuristics._partition import Partition
from ssplan.plugins.heuristics._patterns import project
from ssplan.plugins.heuristics._projection import Projection
from ssplan.plugins.heuristics._structure import Structure
from ssplan.task import Ints

_WORK_FOR_MUTEXES = 5_000_000
_CACHED_ITEMS = 2_000_000
_ITEMS_OF_OVERHEAD = 500
# A pattern is finished when so many variables have made it too large.
_FAILURES = 2


class Effort(NamedTuple):
    projection: int
    """The most work for one projection."""
    deadline: int
    """The monitor's work at which to stop."""


class Refiner:
    def __init__(self, context: Context, structure: Structure, generator: random.Random) -> None:
        self._context, self._structure, self._random = context, structure, generator
        self._flaws = FlawFinder(structure, generator.getrandbits(64))
        self._cache: dict[Pattern, Projection] = {}
        self._cached_items = 0
        self._refused: dict[Pattern, int] = {}
        self._mutexes = None
        with contextlib.suppress(TooLarge):
            self._mutexes = Mutexes(structure, _WORK_FOR_MUTEXES)

    def refine(
        self,
        partition: Partition,
        pattern: Pattern,
        states: Ints,
        effort: Effort,
        *,
        goals: Sequence[int] = (),
        share: float = 1.0,
        tries: int = 1,
    ) -> Database | None:
        """The best database for `states` in what the partition has left; None if none is worth anything.

        The pattern may take in `goals` that its policy leaves unmet, and `share` of the penalty if it has
        dead ends. Each step compares `tries` variables.
        """
        monitor = self._context.monitor

        def rate(pattern: Pattern) -> tuple[float, Database] | None:
            projection = self._project(pattern, effort.projection) if monitor.work < effort.deadline else None
            if projection is None:
                return None
            database = partition.solve(projection, share if projection.has_dead_ends else 1)
            return database.value(states[0]) + database.mean_value(states), database

        current = rate(pattern) if pattern else None
        best_value, best = 1e-9, None
        ignored: list[int] = []
        while current is not None:
            value, database = current
            if value > best_value * (1 + 1e-4):
                best_value, best = current
            if len(ignored) >= _FAILURES or value == math.inf:
                break
            current, best_score = None, -math.inf
            for variable in self._candidates(database, partition, states[0], ignored, goals, tries):
                larger = rate(tuple(sorted((*database.projection.pattern, variable))))
                if larger is None:
                    ignored.append(variable)
                    current = current or (value, database)
                    continue
                growth = math.log(
                    1.1 * larger[1].projection.state_count / database.projection.state_count + 0.1
                )
                score = max(larger[0] - value * (1 + 1e-4), 0) / max(growth, 0.1)
                if score > best_score:
                    current, best_score = larger, score
        return best

    def _candidates(
        self,
        database: Database,
        partition: Partition,
        start: Ints,
        ignored: list[int],
        goals: Sequence[int],
        count: int,
    ) -> list[int]:
        chosen: list[int] = []
        while len(chosen) < count:
            flaws = self._flaws.find(
                database, partition.costs, start, ignored + chosen, goals, len(chosen) == 1
            )
            if flaws:
                chosen.append(max(flaws, key=lambda variable: flaws[variable] * (1 + self._random.random())))
            else:
                break
        return chosen

    def _project(self, pattern: Pattern, allowance: int) -> Projection | None:
        if pattern in self._cache:
            return self._cache[pattern]
        if 1.5 * self._refused.get(pattern, 0) >= allowance:
            return None
        projection = project(self._context, self._structure, pattern, allowance, self._mutexes)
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
