from collections.abc import Sequence

from ssplan.space import SearchSpace
from ssplan.task import Ints

def may_reach_goal(space: SearchSpace, states: Sequence[int] | Ints, effort: int = 1) -> bool | None: ...
