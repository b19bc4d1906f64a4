from ssplan.monitor import Monitor
from ssplan.native.packing import Canonicaliser
from ssplan.task import GroundTask, Ragged

class Forgetter(Canonicaliser): ...

def forgettable(task: GroundTask, monitor: Monitor) -> Ragged | None: ...
