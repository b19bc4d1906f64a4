from collections.abc import Mapping
from typing import final

from ssplan.monitor import Monitor
from ssplan.ssp import SSP

@final
class Moves:
    def __init__(
        self, ssp: SSP, cost_scale: float, weights: Mapping[str, float], monitor: Monitor
    ) -> None: ...
