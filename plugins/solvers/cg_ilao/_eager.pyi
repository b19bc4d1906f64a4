from typing import Any, final

from ssplan.plugins.solvers.cg_ilao._base import ConstraintGeneration
from ssplan.space import SearchSpace

@final
class EagerCGILAO(ConstraintGeneration):
    def __init__(self, space: SearchSpace, options: Any) -> None: ...
