from ssplan.context import Context
from ssplan.heuristic import Heuristic
from ssplan.plugins.heuristics._base import Estimator
from ssplan.plugins.heuristics._collection import Collection

class Adviser:
    def __init__(self, estimator: Estimator, reward: float) -> None: ...

class Adaptive(Heuristic):
    def __init__(
        self,
        context: Context,
        first_revision: int,
        collection: Collection,
        dead_ends: Adviser,
        counting: Adviser,
    ) -> None: ...
