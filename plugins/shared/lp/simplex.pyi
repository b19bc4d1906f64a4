from collections.abc import Iterable
from typing import final

from ssplan.monitor import Monitor
from ssplan.plugins.shared.lp.linear_program import LinearProgram

@final
class DualSimplex:
    pivot_limit: int
    allowance: int
    @property
    def program(self) -> LinearProgram: ...
    @property
    def pivots(self) -> int: ...
    @property
    def restarts(self) -> int: ...
    @property
    def fallbacks(self) -> int: ...
    def __init__(self, program: LinearProgram, monitor: Monitor) -> None: ...
    def minimum(self, demands: Iterable[float]) -> float: ...
