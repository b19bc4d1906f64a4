from collections.abc import Iterable

from ssplan.plugins.heuristics._mutexes import Mutexes
from ssplan.plugins.heuristics._structure import Structure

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
        task: Structure,
        pattern: Iterable[int],
        allowance: int,
        surely: bool,
        mutexes: Mutexes | None = None,
    ) -> None: ...
