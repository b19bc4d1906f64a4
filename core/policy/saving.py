"""Writes a run's policy as a part of the run: within its limits, and on its clock."""

from pathlib import Path

import attrs

from ssplan.errors import Stopped
from ssplan.monitor import Monitor
from ssplan.result import Result

_SECONDS_AFTER_A_LIMIT = 0.5


def save_within_limits(result: Result, path: Path, monitor: Monitor) -> Result:
    """Writes the result's policy, and returns the result with the time and memory that this took.

    The time limit applies to listing the renamings of interchangeable objects, which can be exponentially
    many, and not to the writing. Whatever ends either leaves the file as it was, and changes the status.
    The figures stay, as they still hold.
    """
    if result.policy is None:
        return result
    reached, time_limit = monitor.reason_to_stop(), monitor.time_limit
    try:
        policy = result.policy.lifted(monitor if reached is None else Monitor(_SECONDS_AFTER_A_LIMIT))
        try:
            monitor.time_limit = None
            policy.save(path, monitor if reached is None else Monitor())
        finally:
            monitor.time_limit = time_limit
    except (Stopped, MemoryError) as stop:
        status = reached or getattr(stop, "status", "memory-limit")
        ending = "an interruption" if status == "interrupted" else f"the {status.replace('-', ' ')}"
        note = f"The policy was found, but {ending} ended the writing of {path}, which is left as it was."
        result = attrs.evolve(result, status=status, notes=(*result.notes, note))
    seconds = result.statistics["seconds"] | {"total": monitor.cpu_seconds()}
    used = {"seconds": seconds, "peak_memory_mb": monitor.peak_memory_mb()}
    return attrs.evolve(result, statistics=result.statistics | used)
