from ssplan.context import Context
from ssplan.plugins.heuristics._estimator import Estimator

class DeadEndLearner(Estimator):
    def __init__(self, context: Context) -> None: ...
