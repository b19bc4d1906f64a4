"""The ways in which `auto` makes a cost partition. Each aims at some states, and most of all at the first."""

import random
from functools import cached_property

import numpy as np

from ssplan.context import Context
from ssplan.plugins.heuristics._combination import Combination, Pattern
from ssplan.plugins.heuristics._counting import OperatorCounting
from ssplan.plugins.heuristics._partition import Partition
from ssplan.plugins.heuristics._refinement import Effort, Refiner
from ssplan.plugins.heuristics._structure import Structure
from ssplan.task import Ints

SMALL = 30_000
"""The work of a small projection."""

# The other states only break ties between potentials that suit the first.
_WEIGHT_OF_OTHERS = 1 / 16
# A pattern with dead ends uses up all of the penalty that it is offered, so one among many is offered little.
_SHARE_OF_PENALTY = 1 / 8
_TRIES = 3
_KEEP = 0.5


class Recipes:
    def __init__(self, context: Context, structure: Structure, counting: OperatorCounting) -> None:
        self._context, self._structure, self._counting = context, structure, counting
        self._random = random.Random(context.settings.seed)
        self._largest: Pattern = ()

    def potentials(self, states: Ints) -> Combination:
        """h-roc's duals."""
        return self._start_with_potentials(states).combination

    def goal_by_goal(self, states: Ints, effort: Effort) -> Combination:
        """h-roc's duals, and in the costs that they leave a pattern for each goal."""
        return self._add_goals(self._start_with_potentials(states), states, effort)

    def all_goals(self, states: Ints, effort: Effort) -> Combination:
        """One pattern that may take in any goal and all of the penalty, and small ones in what it leaves."""
        goals = self._structure.goal_variables
        partition = self._start_with_potentials(states) if self._chance(0.5) else Partition(self._context)
        pattern = self._largest if self._chance(_KEEP) else ()
        if goals and not pattern:
            pattern = (self._random.choice(goals),)
        database = self._refiner.refine(partition, pattern, states, effort, goals=goals, tries=_TRIES)
        if database is not None:
            partition.add(database)
            self._largest = database.projection.pattern
        return self._add_goals(partition, states, effort._replace(projection=SMALL))

    @cached_property
    def _refiner(self) -> Refiner:
        return Refiner(self._context, self._structure, self._random)

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _start_with_potentials(self, states: Ints) -> Partition:
        counts = np.bincount(states.ravel(), minlength=self._context.task.fact_count)
        weights = counts.astype(np.float64) * (_WEIGHT_OF_OTHERS / len(states))
        weights[states[0]] += 1 - _WEIGHT_OF_OTHERS
        partition = Partition(self._context)
        partition.start_with(*self._counting.potentials(weights))
        return partition

    def _add_goals(self, partition: Partition, states: Ints, effort: Effort) -> Combination:
        goals = self._structure.goal_variables
        for goal in self._random.sample(goals, len(goals)):
            database = self._refiner.refine(partition, (goal,), states, effort, share=_SHARE_OF_PENALTY)
            if database is not None:
                partition.add(database)
        return partition.combination
