from ssplan.context import Context
from ssplan.plugins.heuristics._base import Estimator

class LearnedDeadEnds(Estimator):
    def __init__(self, context: Context) -> None: ...
