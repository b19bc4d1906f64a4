from ssplan.monitor import Monitor
from ssplan.task import GroundTask, Ragged

def forgettable(task: GroundTask, monitor: Monitor) -> Ragged | None: ...
