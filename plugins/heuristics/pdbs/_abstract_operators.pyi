from collections.abc import Iterable

from ssplan.plugins.heuristics._task_analysis import TaskAnalysis

class AbstractOperators:
    def __init__(self, analysis: TaskAnalysis, pattern: Iterable[int], allowance: int) -> None: ...
