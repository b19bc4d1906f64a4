from ssplan.monitor import Monitor
from ssplan.plugins.expansions.ff._planner import Plan
from ssplan.task import GroundTask, Ints

class Search:
    def __init__(self, task: GroundTask, most_expansions: int, monitor: Monitor) -> None: ...
    def plan(self, facts: Ints) -> Plan | None: ...
