from typing import final

from ssplan.plugins.shared.task.analysis import TaskAnalysis

@final
class Mutexes:
    def __init__(self, analysis: TaskAnalysis, allowance: int) -> None: ...
    def allow(self, fact: int, other: int) -> bool: ...
