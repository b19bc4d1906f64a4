from collections.abc import Iterable

from ssplan.plugins.heuristics._structure import Structure

class Operators:
    def __init__(self, task: Structure, pattern: Iterable[int], allowance: int) -> None: ...
