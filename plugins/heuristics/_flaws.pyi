from collections.abc import Iterable

from ssplan.plugins.heuristics._database import Database
from ssplan.plugins.heuristics._mutexes import Mutexes
from ssplan.plugins.heuristics._structure import Structure
from ssplan.task import Floats, Ints

class FlawFinder:
    def __init__(self, task: Structure, mutexes: Mutexes | None, seed: int) -> None: ...
    def find(
        self,
        database: Database,
        costs: Floats,
        start: Ints,
        ignored: Iterable[int],
        goals: Iterable[int],
        only_goals: bool,
    ) -> dict[int, int]: ...
