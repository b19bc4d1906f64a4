from collections.abc import Iterable

from ssplan.monitor import Monitor
from ssplan.plugins.formats.ppddl._limits import Limits
from ssplan.plugins.formats.ppddl.grounding.placeholders import Placeholders
from ssplan.plugins.formats.ppddl.parsing.lifted_task import Atom, Formula, LiftedTask, Schema
from ssplan.plugins.shared.task.assembler import Assembler
from ssplan.task import Ints

UNDEFINED: int

class Instantiator:
    def __init__(
        self,
        lifted: LiftedTask,
        atoms: list[Atom],
        placeholders: Placeholders,
        assembler: Assembler,
        limits: Limits,
        monitor: Monitor,
    ) -> None: ...
    def add_actions(self, schema: Schema, blocks: Iterable[Ints], origin: int) -> None: ...
    def set_goal(self, goal: Formula) -> None: ...
