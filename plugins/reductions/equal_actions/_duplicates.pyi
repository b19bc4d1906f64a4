from ssplan.monitor import Monitor
from ssplan.task import GroundTask, Ints

def first_of_their_kind(task: GroundTask, monitor: Monitor) -> Ints: ...
