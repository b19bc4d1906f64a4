from ssplan.space import SearchSpace
from ssplan.task import Ints

def may_reach_goal(space: SearchSpace, states: Ints) -> bool | None: ...
