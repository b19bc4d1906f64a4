from typing import final

from ssplan.context import Context
from ssplan.plugins.heuristics._estimator import Estimator
from ssplan.plugins.heuristics._landmark import Landmark
from ssplan.plugins.shared.task.analysis import TaskAnalysis
from ssplan.plugins.shared.task.mutexes import Mutexes
from ssplan.task import Floats, Ints

@final
class RegroupedOperatorCounting(Estimator):
    def __init__(
        self,
        context: Context,
        analysis: TaskAnalysis,
        dead_ends: Estimator | None = None,
        *,
        allowance: int = 0,
        mutexes: Mutexes | None = None,
    ) -> None: ...
    @property
    def landmarks(self) -> list[Landmark]: ...
    def use_landmarks(self, landmarks: list[Landmark]) -> None: ...
    def potentials(
        self, states: Ints, weights: list[float]
    ) -> tuple[float, Floats, list[tuple[Landmark, float]], Floats, float]: ...
