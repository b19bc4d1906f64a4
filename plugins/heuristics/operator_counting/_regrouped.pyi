from typing import final

from ssplan.context import Context
from ssplan.plugins.heuristics._estimator import Estimator
from ssplan.plugins.heuristics._task_analysis import TaskAnalysis
from ssplan.task import Floats

@final
class RegroupedOperatorCounting(Estimator):
    def __init__(
        self,
        context: Context,
        analysis: TaskAnalysis,
        dead_ends: Estimator | None = None,
        *,
        allowance: int = 0,
    ) -> None: ...
    def potentials(self, weights: Floats) -> tuple[float, Floats, Floats, float]: ...
