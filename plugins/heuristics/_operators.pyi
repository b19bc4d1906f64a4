from collections.abc import Iterable

from ssplan.plugins.heuristics._structure import Structure

class TooLarge(Exception): ...

class Operators:
    def __init__(self, task: Structure, pattern: Iterable[int], allowance: int) -> None: ...
