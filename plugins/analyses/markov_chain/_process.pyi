from typing import final

from ssplan.monitor import Monitor
from ssplan.policy import Payoff
from ssplan.policy.analysis import Rules
from ssplan.task import Floats

ENDINGS: tuple[str, ...]
NEGLIGIBLE_WEIGHT: float

@final
class Process:
    def __init__(self, rules: Rules) -> None: ...
    def totals(
        self, payoff: Payoff, discount: float, left: int | None, monitor: Monitor
    ) -> tuple[Floats, Floats, int]: ...
    def sample(
        self,
        payoff: Payoff,
        discount: float,
        chances: Floats,
        runs: int,
        seed: int,
        max_steps: int,
        monitor: Monitor,
    ) -> tuple[Floats, int, list[int]]: ...
