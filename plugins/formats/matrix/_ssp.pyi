from typing import Any

from ssplan.native.table import Table
from ssplan.ssp import SSP

class MatrixSSP(SSP):
    @property
    def goals(self) -> Any: ...
    def __init__(self, table: Table, *, cost_shift: float, maximises: bool) -> None: ...
