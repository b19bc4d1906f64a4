from typing import final

from ssplan.context import Context
from ssplan.heuristic import Heuristic
from ssplan.monitor import Monitor
from ssplan.task import GroundTask, Ints

@final
class Applicability:
    def __init__(self, task: GroundTask, monitor: Monitor) -> None: ...
    def risky_actions(self) -> Ints: ...

@final
class Guided(Heuristic):
    def __init__(
        self, context: Context, inner: Heuristic, applicability: Applicability, cap: float, endless: float
    ) -> None: ...
