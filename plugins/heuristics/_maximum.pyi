from collections.abc import Iterable
from typing import Any

from ssplan.context import Context
from ssplan.heuristic import Heuristic

class Maximum(Heuristic):
    def __init__(self, context: Context, options: Any, parts: Iterable[Heuristic]) -> None: ...
