"""Saturated cost partitioning (Klößner et al., ICAPS 2022), with the cost of giving up as one more cost."""

import math

import numpy as np

from ssplan.context import Context
from ssplan.plugins.heuristics.pdbs._lookup_tables import Combination, LookupTable
from ssplan.plugins.heuristics.pdbs._pattern_database import PatternDatabase
from ssplan.plugins.heuristics.pdbs._projection import Projection
from ssplan.task import Floats

# Where a run may not give up, value iteration starts from this many times the highest cost.
_CEILING = 1e9
# What a database may lose in a step, relative to the smallest cost.
_OVERSHOOT = 1e-9
_SHARED_TABLE_SIZE = 256


class CostPartitioning:
    """MaxLookup whose values may be added, because each took only what the earlier ones left."""

    def __init__(self, context: Context) -> None:
        objective, self._task = context.objective, context.task
        self.costs: Floats = context.task.minimum_costs * objective.cost_scale
        self.penalty = objective.give_up_cost
        self._tables: list[LookupTable] = []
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
        database.saturate(self.costs)
        self.penalty = max(self.penalty - database.largest_value(), 0.0)
        self._tables.append(database.table())

    def start_with(
        self, constant: float, potentials: Floats, remaining_costs: Floats, reserve: float
    ) -> None:
        """Makes the first summand a function that adds a potential for each fact to `constant`."""
        assert not self._tables, "potentials are found under the whole costs"
        starts = self._task.variable_starts
        self._constant, self.costs = constant, remaining_costs
        for variable in sorted(set(self._task.fact_variables[potentials != 0].tolist())):
            self._potentials[variable] = potentials[starts[variable] : starts[variable + 1]]
        largest = constant + sum(max(values.tolist()) for values in self._potentials.values())
        self.penalty = max(self.penalty - max(largest, 0.0) - reserve, 0.0)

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
        return Combination([table for table in shared if table.values.any()] + self._tables)
