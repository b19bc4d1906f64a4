from typing import final

from ssplan.context import Context
from ssplan.plugins.heuristics._landmark import Landmark
from ssplan.task import Floats, Ints

@final
class LandmarkFinder:
    def __init__(self, context: Context) -> None: ...
    def cut(self, state: Ints, costs: Floats, penalty: float) -> list[tuple[Landmark, float]]: ...
