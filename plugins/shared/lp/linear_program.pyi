from collections.abc import Iterable, Mapping
from typing import Any

from ssplan.monitor import Monitor
from ssplan.plugins.shared.containers.lists import IntLists
from ssplan.task import Floats

class SparseMatrix(IntLists):
    def __init__(self, lines: Iterable[Mapping[int, float]] = ()) -> None: ...

class LinearProgram:
    def __init__(
        self, rows: SparseMatrix, costs: Floats, demanding: Iterable[int], monitor: Monitor
    ) -> None: ...
    @property
    def shape(self) -> tuple[int, int]: ...
    def for_scipy(self) -> tuple[Floats, Any]: ...
