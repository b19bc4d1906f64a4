from ssplan.monitor import Monitor
from ssplan.task import GroundTask, Ints

def reachable(task: GroundTask, allowed_actions: Ints, monitor: Monitor) -> tuple[Ints, Ints]: ...
