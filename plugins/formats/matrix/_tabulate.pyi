from collections.abc import Sequence
from typing import Any

from ssplan.task import Floats, Ints

def tabulate(
    matrices: Sequence[tuple[Ints, Ints, Floats]], costs: Floats, shift: float, tolerance: float
) -> dict[str, Any] | None: ...
