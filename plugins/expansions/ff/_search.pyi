from ssplan.monitor import Monitor
from ssplan.plugins.expansions.ff._planner import Plan
from ssplan.task import GroundTask, Ints

class Search:
    def __init__(
        self, task: GroundTask, most_expansions: int, monitor: Monitor, likeliest_only: bool = False
    ) -> None: ...
    def allows(self, facts: Ints, plan: Plan) -> bool: ...
    def plan(self, facts: Ints) -> Plan | None: ...
