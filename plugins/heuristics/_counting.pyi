from ssplan.context import Context
from ssplan.plugins.heuristics._base import Estimator
from ssplan.plugins.heuristics._structure import Structure
from ssplan.task import Floats

class OperatorCounting(Estimator):
    def __init__(
        self,
        context: Context,
        structure: Structure,
        dead_ends: Estimator | None = None,
        *,
        allowance: int = 0,
    ) -> None: ...
    def potentials(self, weights: Floats) -> tuple[float, Floats, Floats, float]: ...
