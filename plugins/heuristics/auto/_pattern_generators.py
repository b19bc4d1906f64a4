"""`auto`'s pattern generators. Each makes cost partitions for some states, and most of all for the first."""

import random
from functools import cached_property

from ssplan.context import Context
from ssplan.plugins.heuristics.operator_counting._regrouped import RegroupedOperatorCounting
from ssplan.plugins.heuristics.pdbs._canonical_pdbs import additive_sets
from ssplan.plugins.heuristics.pdbs._cegar import Cegar, Effort
from ssplan.plugins.heuristics.pdbs._cost_partitioning import CostPartitioning
from ssplan.plugins.heuristics.pdbs._lookup_tables import Combination
from ssplan.plugins.shared.task.analysis import TaskAnalysis
from ssplan.plugins.shared.task.mutexes import Mutexes
from ssplan.task import Ints

SMALL = 30_000
"""The work of a small projection."""

# A pattern with dead ends uses up all of the penalty that it is offered, so one among many is offered little.
_SHARE_OF_PENALTY = 1 / 8
# Where one pattern decides, each step of its growth compares so many variables.
_TRIES = 5


class PatternGenerators:
    def __init__(
        self,
        context: Context,
        analysis: TaskAnalysis,
        counting: RegroupedOperatorCounting,
        mutexes: Mutexes | None = None,
    ) -> None:
        self._context, self._analysis, self._counting = context, analysis, counting
        self._mutexes = mutexes
        self._random = random.Random(context.settings.seed)

    def potentials(self, states: Ints) -> Combination:
        """h-roc's duals."""
        return self._start_with_potentials(states).finish()

    def each_goal(self, states: Ints, effort: Effort) -> list[Combination]:
        """h-roc's duals, and in the costs that they leave a pattern for each goal."""
        return self._add_goals(self._start_with_potentials(states), states, effort)

    def all_goals(self, states: Ints, effort: Effort) -> list[Combination]:
        """One pattern that may take in any goal and all of the penalty, and small ones in what it leaves."""
        goals = self._shuffled_goals()
        bare = self._random.random() < 0.5
        partition = CostPartitioning(self._context) if bare else self._start_with_potentials(states)
        database = self._cegar.refine(partition, goals, states, effort, tries=_TRIES) if goals else None
        if database is not None:
            partition.add(database)
        return self._add_goals(partition, states, effort._replace(projection=SMALL))

    def risks(self, states: Ints, effort: Effort) -> list[Combination]:
        """Patterns with dead ends, each with all of the penalty; multiplied where they are independent."""
        whole, tables = CostPartitioning(self._context), []
        for goal in self._shuffled_goals():
            database = self._cegar.refine(whole, [goal], states, effort)
            if database is not None and database.projection.has_dead_ends:
                tables.append(database.table())
        sets = additive_sets(self._analysis, [table.pattern for table in tables], self._context.monitor)
        return [Combination(factors=[tables[index] for index in each]) for each in sets[: len(tables)]]

    def cartesian(self, states: Ints, effort: Effort) -> list[Combination]:
        """A Cartesian abstraction for each goal fact."""
        from ssplan.plugins.heuristics.auto._cartesian_generator import cartesian_partitions

        return cartesian_partitions(self._context, self._analysis, self._random, states, effort)

    def _shuffled_goals(self) -> list[int]:
        return self._random.sample(self._analysis.goal_variables, len(self._analysis.goal_variables))

    @cached_property
    def _cegar(self) -> Cegar:
        return Cegar(self._context, self._analysis, self._random, self._mutexes)

    def _start_with_potentials(self, states: Ints) -> CostPartitioning:
        partition = CostPartitioning(self._context)
        partition.start_with(self._counting, states)
        return partition

    def _add_goals(self, partition: CostPartitioning, states: Ints, effort: Effort) -> list[Combination]:
        for goal in self._shuffled_goals():
            database = self._cegar.refine(partition, [goal], states, effort, share=_SHARE_OF_PENALTY)
            if database is not None:
                partition.add(database)
        return [partition.finish()]
