from collections.abc import Iterable

from ssplan.context import Context
from ssplan.plugins.heuristics._base import Estimator
from ssplan.plugins.heuristics._combination import Combination

class Tables(Estimator):
    def __init__(self, context: Context, combinations: Iterable[Combination]) -> None: ...
