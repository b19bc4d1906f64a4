"""Saturated cost partitioning (Klößner et al., ICAPS 2022), with the cost of giving up as one more cost."""

import math

import numpy as np

from ssplan.context import Context
from ssplan.plugins.heuristics._combination import Combination, Table
from ssplan.plugins.heuristics._database import Database
from ssplan.plugins.heuristics._projection import Projection
from ssplan.task import Floats

# Where a run may not give up, value iteration starts from this many times the dearest action.
_CEILING = 1e9
# What a database may lose in a step, relative to the smallest cost.
_OVERSHOOT = 1e-9


class Partition:
    """Tables whose values may be added, because each took only what the earlier ones left."""

    def __init__(self, context: Context) -> None:
        objective, self._task = context.objective, context.task
        self.costs: Floats = context.task.minimum_costs * objective.cost_scale
        self.penalty = objective.give_up_cost
        self.combination = Combination()
        unit = min(self.costs.min(where=self.costs > 0, initial=1.0), self.penalty)
        self._overshoot = _OVERSHOOT * unit
        self._ceiling = _CEILING * self.costs.max(initial=0.0)

    def solve(self, projection: Projection, share: float = 1.0) -> Database:
        """Solves a projection with the remaining costs, and `share` of the remaining penalty."""
        penalty = self.penalty * share
        cap = penalty if penalty < math.inf else self._ceiling
        return Database(projection, self.costs, cap, penalty, self._overshoot)

    def add(self, database: Database) -> None:
        database.saturate(self.costs)
        self.penalty = max(self.penalty - database.largest_value(), 0.0)
        self.combination.summands.append(database.table())

    def start_with(self, constant: float, potentials: Floats, remaining_costs: Floats) -> None:
        """Makes the first summand a function that adds a potential for each fact to `constant`."""
        summands, starts = self.combination.summands, self._task.variable_starts
        assert not summands, "potentials are found under the whole costs"
        summands.append(Table((), np.array([constant])))
        for variable in sorted(set(self._task.fact_variables[potentials != 0].tolist())):
            summands.append(Table((variable,), potentials[starts[variable] : starts[variable + 1]]))
        largest = constant + sum(table.values.max() for table in summands[1:])
        self.costs = remaining_costs
        self.penalty = max(self.penalty - max(largest, 0.0), 0.0)
