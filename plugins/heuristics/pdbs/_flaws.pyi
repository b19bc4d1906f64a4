from collections.abc import Iterable
from typing import final

from ssplan.plugins.heuristics.pdbs._pattern_database import PatternDatabase
from ssplan.plugins.shared.task.analysis import TaskAnalysis
from ssplan.plugins.shared.task.mutexes import Mutexes
from ssplan.task import Floats, Ints

@final
class FlawFinder:
    def __init__(self, analysis: TaskAnalysis, mutexes: Mutexes | None, seed: int) -> None: ...
    def find(
        self,
        database: PatternDatabase,
        costs: Floats,
        start: Ints,
        ignored: Iterable[int],
        goals: Iterable[int],
        only_goals: bool,
    ) -> dict[int, int]: ...
