"""Saturated cost partitioning (Klößner et al., ICAPS 2022), with the cost of giving up as one more cost."""

import math

from ssplan.context import Context
from ssplan.plugins.heuristics._database import Database
from ssplan.plugins.heuristics._projection import Projection
from ssplan.task import Floats

Pattern = tuple[int, ...]

# Where a run may not give up, value iteration starts from this many times the dearest action.
_CEILING = 1e9
# What a database may lose in a step, relative to the smallest cost.
_OVERSHOOT = 1e-9


class Partition:
    """Pattern databases whose values may be added, because each took only what the earlier ones left.

    A *summand* uses up its share. The *rivals* all have what the summands leave, so only the largest counts.
    """

    def __init__(self, context: Context) -> None:
        objective = context.objective
        self.costs: Floats = context.task.minimum_costs * objective.cost_scale
        self.penalty = objective.give_up_cost
        self.summands: list[tuple[Pattern, Floats]] = []
        self.rivals: list[tuple[Pattern, Floats]] = []
        unit = min(self.costs.min(where=self.costs > 0, initial=1.0), self.penalty)
        self._overshoot = _OVERSHOOT * unit
        self._ceiling = _CEILING * self.costs.max(initial=0.0)

    def solve(self, projection: Projection, share: float = 1.0) -> Database:
        """Solves a projection with the remaining costs, and `share` of the remaining penalty."""
        penalty = self.penalty * share
        cap = penalty if penalty < math.inf else self._ceiling
        return Database(projection, self.costs, cap, penalty, self._overshoot)

    def add_summand(self, database: Database) -> None:
        assert not self.rivals, "the rivals have the remaining costs"
        database.saturate(self.costs)
        self.penalty = max(self.penalty - database.largest_value(), 0.0)
        self.summands.append((database.projection.pattern, database.table()))

    def add_rival(self, database: Database) -> None:
        self.rivals.append((database.projection.pattern, database.table()))
