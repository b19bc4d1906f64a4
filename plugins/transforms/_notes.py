"""What the criteria tell the user about a goal that is out of reach."""

from collections.abc import Sequence

from ssplan.check import Solution
from ssplan.errors import SsplanError, Stopped
from ssplan.plugins.transforms._goal_reachability import may_reach_goal
from ssplan.space import SearchSpace
from ssplan.task import Ints

# A policy that never reaches a goal is suspect enough for a longer look.
_EFFORT = 100


def reaches_goal(space: SearchSpace, states: Sequence[int] | Ints, effort: int = 1) -> bool | None:
    """None if a short search cannot tell."""
    try:
        return may_reach_goal(space, states, effort)
    except (Stopped, SsplanError):
        return None  # the answer stands without this advice


def note_unreachable_goal(solution: Solution, space: SearchSpace | None = None) -> bool:
    """Says so if no goal can be reached at all. Returns whether it did."""
    space = space or solution.space
    if solution.goal_probability or reaches_goal(space, space.initial_states(), _EFFORT) is not False:
        return False
    solution.notes.append("No goal can be reached from the initial state, whatever the policy does.")
    return True
