from typing import final

from ssplan.monitor import Monitor
from ssplan.task import GroundTask

@final
class AdditivePlanner:
    def __init__(self, task: GroundTask, monitor: Monitor) -> None: ...
