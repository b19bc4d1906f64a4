from typing import final

from ssplan.plugins.heuristics._estimator import Estimator

@final
class DeadEnds(Estimator): ...

@final
class HMax(Estimator): ...

@final
class LandmarkCut(Estimator): ...
