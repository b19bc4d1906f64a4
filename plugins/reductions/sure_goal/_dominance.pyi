from ssplan.monitor import Monitor
from ssplan.task import GroundTask, Ints

def undominated(source: GroundTask, monitor: Monitor) -> Ints: ...
