from collections.abc import Iterable
from typing import final

from ssplan.plugins.heuristics._task_analysis import TaskAnalysis
from ssplan.plugins.heuristics.pdbs._h2_mutexes import Mutexes
from ssplan.plugins.heuristics.pdbs._pattern_database import PatternDatabase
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
