from typing import final

from ssplan.heuristic import Heuristic
from ssplan.monitor import Monitor
from ssplan.objective import Objective
from ssplan.ssp import SSP
from ssplan.task import Floats, Ints

@final
class PolicyRepair:
    @property
    def value(self) -> float: ...
    @property
    def goal_probability(self) -> float: ...
    @property
    def rules(self) -> tuple[Ints, Ints, Floats] | None: ...
    @property
    def open_chance(self) -> float: ...
    @property
    def plans(self) -> int: ...
    def __init__(
        self,
        ssp: SSP,
        roots: list[tuple[int, float]],
        objective: Objective,
        heuristic: Heuristic,
        monitor: Monitor,
    ) -> None: ...
    def run_round(self) -> None: ...
    def is_settled(self) -> bool: ...
    def review(self) -> None: ...
