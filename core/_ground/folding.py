"""Keeps folded states, which stand for all renamings of some objects, out of a run's result."""

import attrs

from ssplan.errors import Stopped
from ssplan.ground import GroundSSP
from ssplan.monitor import Monitor
from ssplan.result import Result

_SECONDS_AFTER_A_LIMIT = 0.2


def unfolded(result: Result, monitor: Monitor) -> Result:
    """The result with a policy over the task's own states, or without one if a limit prevents that."""
    policy = result.policy
    if policy is None or not isinstance(policy.ssp, GroundSSP):
        return result
    is_finished = result.status == "solved"
    try:
        own = policy.ssp.unfold(policy, monitor if is_finished else Monitor(_SECONDS_AFTER_A_LIMIT))
    except (Stopped, MemoryError) as stop:
        status = getattr(stop, "status", "memory-limit") if is_finished else result.status
        return attrs.evolve(result, status=status, policy=None, value=None, goal_probability=None)
    return attrs.evolve(result, policy=own)
