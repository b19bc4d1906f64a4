from typing import final

from ssplan.context import Context
from ssplan.heuristic import Heuristic
from ssplan.plugins.heuristics._estimator import Estimator
from ssplan.plugins.heuristics.auto._portfolio import Portfolio

@final
class BudgetedEstimator:
    def __init__(self, estimator: Estimator, reward: float) -> None: ...

@final
class OnlineHeuristic(Heuristic):
    def __init__(
        self,
        context: Context,
        first_revision: int,
        portfolio: Portfolio,
        dead_ends: BudgetedEstimator,
        counting: BudgetedEstimator,
    ) -> None: ...
