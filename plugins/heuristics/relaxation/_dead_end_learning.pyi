from typing import final

from ssplan.context import Context
from ssplan.plugins.heuristics._estimator import Estimator

@final
class DeadEndLearner(Estimator):
    def __init__(self, context: Context) -> None: ...
