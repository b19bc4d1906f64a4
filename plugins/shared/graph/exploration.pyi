from ssplan.monitor import Monitor
from ssplan.native.table import Table
from ssplan.ssp import SSP
from ssplan.task import Ints

def explore(ssp: SSP, monitor: Monitor) -> tuple[Table, Ints]: ...
def envelope(table: Table, policy: Ints, monitor: Monitor) -> Ints: ...
