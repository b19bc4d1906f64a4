"""Saturated cost partitioning (Klößner et al., ICAPS 2022), with the cost of giving up as one more cost."""

import math
from typing import TYPE_CHECKING

import numpy as np

from ssplan.context import Context
from ssplan.plugins.heuristics._landmark import Landmark
from ssplan.plugins.heuristics.operator_counting._regrouped import RegroupedOperatorCounting
from ssplan.plugins.heuristics.pdbs._lookup_tables import Combination, CountingTable, LookupTable, TreeTable
from ssplan.plugins.heuristics.pdbs._pattern_database import PatternDatabase
from ssplan.plugins.heuristics.pdbs._projection import Projection
from ssplan.task import Floats, Ints

if TYPE_CHECKING:
    from ssplan.plugins.heuristics.pdbs._cartesian import CartesianAbstraction

# Where a run may not give up, value iteration starts from this many times the highest cost.
_CEILING = 1e9
# What a database may lose in a step, relative to the smallest cost.
_OVERSHOOT = 1e-9
_SHARED_TABLE_SIZE = 256
# The other states only break ties between potentials that suit the first.
_WEIGHT_OF_OTHERS = 1 / 16


class CostPartitioning:
    """Tables whose values may be added, because each took only what the earlier ones left."""

    def __init__(self, context: Context) -> None:
        objective, self._task = context.objective, context.task
        self.costs: Floats = context.least_costs
        self.penalty = objective.give_up_cost
        self._tables: list[LookupTable] = []
        self._landmarks: list[CountingTable] = []
        self._trees: list[TreeTable] = []
        self._constant = 0.0
        self._potentials: dict[int, Floats] = {}
        unit = min(self.costs.min(where=self.costs > 0, initial=1.0), self.penalty)
        self._overshoot = _OVERSHOOT * unit
        self._ceiling = _CEILING * self.costs.max(initial=0.0)

    def solve(self, projection: Projection, share: float = 1.0) -> PatternDatabase:
        """Solves a projection with the remaining costs, and `share` of the remaining penalty."""
        penalty = self.penalty * share
        cap = penalty if penalty < math.inf else self._ceiling
        return PatternDatabase(projection, self.costs, cap, penalty, self._overshoot)

    def add(self, database: PatternDatabase) -> None:
        self._tables.append(self._take(database))

    def add_tree(self, database: PatternDatabase, abstraction: "CartesianAbstraction") -> None:
        self._trees.append(abstraction.tree(self._take(database).values))

    def add_landmark(self, landmark: Landmark, value: float) -> None:
        """Takes a landmark whose needs have been taken from `costs`."""
        self.penalty = max(self.penalty - value, 0.0)
        self._landmarks.append(_step(landmark, value, 0))

    def start_with(self, counting: RegroupedOperatorCounting, states: Ints) -> list[tuple[Landmark, float]]:
        """Makes the first summand the duals that suit the states. Returns their landmarks, with values."""
        assert not self._tables and not self._landmarks, "potentials are found under the whole costs"
        weights = [_WEIGHT_OF_OTHERS / len(states)] * len(states)
        weights[0] += 1 - _WEIGHT_OF_OTHERS
        constant, potentials, landmarks, remaining_costs, reserve = counting.potentials(states, weights)
        starts = self._task.variable_starts
        self._constant, self.costs = constant, remaining_costs
        for variable in sorted(set(self._task.fact_variables[potentials != 0].tolist())):
            self._potentials[variable] = potentials[starts[variable] : starts[variable + 1]]
        self._landmarks += [_step(landmark, 0, -value) for landmark, value in landmarks]
        largest = constant + sum(max(values.tolist()) for values in self._potentials.values())
        self.penalty = max(self.penalty - max(largest, 0.0) - reserve, 0.0)
        return landmarks

    def finish(self) -> Combination:
        """To save look-ups, potentials go into a table that has their variable, or else share one."""
        for table in self._tables:
            stride = 1
            for variable in table.pattern:
                size = self._task.variable_starts[variable + 1] - self._task.variable_starts[variable]
                if variable in self._potentials:
                    table.values.reshape(-1, size, stride)[:] += self._potentials.pop(variable)[:, None]
                stride *= size
        shared = [LookupTable((), np.array([self._constant]))]
        for variable, values in self._potentials.items():
            if len(shared[-1].values) * len(values) > _SHARED_TABLE_SIZE:
                shared.append(LookupTable((variable,), values))
            else:
                sums = np.add.outer(values, shared[-1].values).ravel()
                shared[-1] = LookupTable((*shared[-1].pattern, variable), sums)
        return Combination(
            [
                *(table for table in shared if table.values.any()),
                *self._tables,
                *self._landmarks,
                *self._trees,
            ]
        )

    def _take(self, database: PatternDatabase) -> LookupTable:
        database.saturate(self.costs)
        self.penalty = max(self.penalty - database.largest_value(), 0.0)
        return database.table()


def _step(landmark: Landmark, before: float, after: float) -> CountingTable:
    return CountingTable(landmark.facts, np.array([before] + [after] * len(landmark.facts), dtype=float))
