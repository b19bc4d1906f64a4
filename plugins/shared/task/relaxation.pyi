from ssplan.monitor import Monitor
from ssplan.task import GroundTask

class RelaxedTask:
    @property
    def variable_count(self) -> int: ...
    @property
    def proposition_count(self) -> int: ...
    @property
    def operator_count(self) -> int: ...
    def __init__(
        self,
        task: GroundTask,
        cost_scale: float,
        monitor: Monitor,
        *,
        merge: bool = True,
        every_fact: bool = False,
    ) -> None: ...
