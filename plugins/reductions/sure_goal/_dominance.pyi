from ssplan.monitor import Monitor
from ssplan.task import GroundTask, Ints

def undominated(task: GroundTask, monitor: Monitor) -> Ints: ...
