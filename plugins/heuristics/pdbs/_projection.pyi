from collections.abc import Iterable

from ssplan.context import Context
from ssplan.plugins.shared.task.analysis import TaskAnalysis
from ssplan.plugins.shared.task.mutexes import Mutexes

class Projection:
    @property
    def pattern(self) -> tuple[int, ...]: ...
    @property
    def table_size(self) -> int: ...
    @property
    def state_count(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def has_dead_ends(self) -> bool: ...
    def __init__(
        self,
        analysis: TaskAnalysis,
        pattern: Iterable[int],
        allowance: int,
        surely: bool,
        mutexes: Mutexes | None,
    ) -> None: ...

def project(
    context: Context,
    analysis: TaskAnalysis,
    pattern: Iterable[int],
    allowance: int,
    mutexes: Mutexes | None = None,
) -> Projection | None: ...
