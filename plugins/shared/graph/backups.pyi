from ssplan.monitor import Monitor
from ssplan.native.table import Table
from ssplan.task import Ints

class Backups:
    @property
    def policy(self) -> Ints: ...
    @property
    def q_values(self) -> int: ...
    @property
    def rounding(self) -> float: ...
    def __init__(
        self, table: Table, monitor: Monitor, is_probability: bool, maximises: bool, tolerance: float
    ) -> None: ...
