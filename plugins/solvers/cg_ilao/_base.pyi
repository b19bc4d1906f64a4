from typing import Any

from ssplan.plugins.shared.search.backups import Backups
from ssplan.solver import Solver
from ssplan.space import SearchSpace

class Oracle(Backups): ...

class ConstraintGeneration(Solver):
    def __init__(self, space: SearchSpace, options: Any, oracle: Oracle) -> None: ...
