from typing import Any

from ssplan.ssp import SSP

class MatrixSSP(SSP):
    @property
    def goals(self) -> Any: ...
    def __init__(
        self, stack: Any, costs: Any, goals: Any, initial: Any, *, cost_shift: float, maximises: bool
    ) -> None: ...
