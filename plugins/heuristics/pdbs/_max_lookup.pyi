from collections.abc import Iterable
from typing import final

from ssplan.context import Context
from ssplan.plugins.heuristics._estimator import Estimator
from ssplan.plugins.heuristics.pdbs._lookup_tables import Combination

@final
class MaxLookup(Estimator):
    def __init__(self, context: Context, combinations: Iterable[Combination]) -> None: ...
