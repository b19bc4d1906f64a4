from collections.abc import Callable
from typing import Any

from ssplan.context import Context
from ssplan.heuristic import Heuristic
from ssplan.task import Floats, Ints

def initial_facts(context: Context) -> Ints: ...

class Estimator:
    @property
    def work(self) -> int: ...
    def __init__(self, context: Context) -> None: ...
    def values(self, states: Ints) -> Floats: ...
    def counters(self) -> dict[str, Any]: ...

class TaskHeuristic(Heuristic):
    def __init__(
        self, context: Context, options: Any, build: Callable[[], Estimator], *, quick: bool = False
    ) -> None: ...
