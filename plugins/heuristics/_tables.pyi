from collections.abc import Iterable

from ssplan.context import Context
from ssplan.plugins.heuristics._base import Estimator
from ssplan.plugins.heuristics._partition import Partition
from ssplan.task import Ints

class Tables(Estimator):
    def __init__(self, context: Context, partitions: Iterable[Partition]) -> None: ...
    def value(self, facts: Ints) -> float: ...
