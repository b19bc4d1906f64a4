from typing import final

from ssplan.monitor import Monitor

@final
class PolicyGraph:
    def __init__(self, monitor: Monitor) -> None: ...
