from typing import final

from ssplan.heuristic import Heuristic
from ssplan.monitor import Monitor
from ssplan.plugins.drivers.anytime._moves import Moves

@final
class Planner:
    def __init__(self, moves: Moves, heuristic: Heuristic, give_up_cost: float, monitor: Monitor) -> None: ...
