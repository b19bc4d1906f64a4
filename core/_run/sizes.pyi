from typing import Any

from ssplan.space import SearchSpace

def measure(space: SearchSpace) -> dict[str, Any]: ...
