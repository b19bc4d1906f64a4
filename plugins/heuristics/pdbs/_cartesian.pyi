from collections.abc import Sequence
from typing import final

from ssplan.plugins.heuristics.pdbs._lookup_tables import TreeTable
from ssplan.plugins.heuristics.pdbs._projection import Projection
from ssplan.plugins.shared.task.analysis import TaskAnalysis
from ssplan.task import Floats, Ints

MOST_VALUES: int

@final
class CartesianAbstraction(Projection):
    def __init__(self, analysis: TaskAnalysis, pattern: Sequence[int], allowance: int) -> None: ...
    def refine(self, states: Ints, costs: Floats, allowance: int) -> None: ...
    def finish(self, surely: bool, allowance: int) -> None: ...
    def tree(self, values: Floats) -> TreeTable: ...
