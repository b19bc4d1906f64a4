"""`auto`'s landmark generator. It makes cost partitions of landmarks, and collects the best in a program."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

from ssplan.context import Context
from ssplan.plugins.heuristics._landmark import Landmark
from ssplan.plugins.heuristics.operator_counting._regrouped import RegroupedOperatorCounting
from ssplan.plugins.heuristics.pdbs._cost_partitioning import CostPartitioning
from ssplan.plugins.heuristics.pdbs._lookup_tables import Combination
from ssplan.plugins.heuristics.relaxation._landmarks import LandmarkFinder
from ssplan.task import Ints

_MOST_ROWS = 200


class LandmarkGenerator:
    """Builds nothing until it is first used."""

    def __init__(self, context: Context, build_counting: Callable[[], RegroupedOperatorCounting]) -> None:
        self._context, self._build_counting = context, build_counting
        self._worth: defaultdict[Landmark, float] = defaultdict(float)

    @cached_property
    def counting(self) -> RegroupedOperatorCounting:
        """h-roc with landmarks. Patterns have one without, since these duals leave them too little."""
        return self._build_counting()

    def partitions(self, states: Ints) -> list[Combination]:
        """The first state's landmarks: in the whole costs, and in those that the program's duals leave."""
        partitions = [CostPartitioning(self._context), self._start_with_duals(states)]
        for partition in partitions:
            for landmark, value in self._finder.cut(states[0], partition.costs, partition.penalty):
                partition.add_landmark(landmark, value)
                self._worth[landmark] += value
        return [partition.finish() for partition in partitions]

    def renew(self, states: Ints) -> Combination:
        """Gives the program the landmarks that have been worth most, and returns its duals for the states."""
        best = sorted(self._worth, key=self._worth.__getitem__, reverse=True)[:_MOST_ROWS]
        if set(best) != set(self.counting.landmarks):
            self.counting.use_landmarks(best)
        self._worth = defaultdict(float, {landmark: self._worth[landmark] / 2 for landmark in best})
        return self._start_with_duals(states).finish()

    @cached_property
    def _finder(self) -> LandmarkFinder:
        return LandmarkFinder(self._context)

    def _start_with_duals(self, states: Ints) -> CostPartitioning:
        partition = CostPartitioning(self._context)
        for landmark, value in partition.start_with(self.counting, states):
            self._worth[landmark] += value
        return partition
