from typing import Any

from ssplan.plugins.solvers.cg_ilao._base import ConstraintGeneration
from ssplan.space import SearchSpace

class EagerCGILAO(ConstraintGeneration):
    def __init__(self, space: SearchSpace, options: Any) -> None: ...
