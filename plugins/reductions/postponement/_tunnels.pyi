from collections.abc import Sequence
from typing import final

from ssplan.monitor import Monitor
from ssplan.native.packing import Canonicaliser, StateRegistry
from ssplan.task import GroundTask

@final
class Tunnels(Canonicaliser):
    def __init__(self, facts: Sequence[int], task: GroundTask, registry: StateRegistry) -> None: ...

def transient_facts(task: GroundTask, monitor: Monitor) -> tuple[int, ...]: ...
