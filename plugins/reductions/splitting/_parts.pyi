from typing import Any

from ssplan.monitor import Monitor
from ssplan.task import GroundTask, Ints

def split(task: GroundTask, max_parts: int, monitor: Monitor) -> tuple[Ints, dict[str, Any]] | None: ...
