from typing import Any

from ssplan.task import Ints

class Assembler:
    def __init__(self, fact_variables: Ints, merge_actions: bool) -> None: ...
    def arrays(self) -> tuple[Ints, dict[str, Any]]: ...
