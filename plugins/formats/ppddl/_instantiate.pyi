from collections.abc import Iterable

from ssplan.monitor import Monitor
from ssplan.plugins.formats.ppddl._limits import Limits
from ssplan.plugins.formats.ppddl._model import Atom, Formula, Model, Schema
from ssplan.plugins.shared.task.builder import TaskBuilder
from ssplan.task import Ints

class Instantiator:
    def __init__(
        self, model: Model, atoms: list[Atom], builder: TaskBuilder, limits: Limits, monitor: Monitor
    ) -> None: ...
    def add_actions(self, schema: Schema, blocks: Iterable[Ints], origin: int) -> None: ...
    def set_goal(self, goal: Formula) -> None: ...
