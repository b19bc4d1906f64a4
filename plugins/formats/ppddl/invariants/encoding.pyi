from typing import Any

from ssplan.monitor import Monitor
from ssplan.task import GroundTask, Ints

class Encoder:
    def __init__(
        self,
        task: GroundTask,
        atom_facts: list[int],
        truths: list[int],
        variable_starts: list[int],
        has_none: list[bool],
        monitor: Monitor,
    ) -> None: ...
    def run(self, allowed_actions: Ints) -> tuple[Ints, dict[str, Any]]: ...
