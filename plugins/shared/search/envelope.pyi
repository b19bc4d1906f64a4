from typing import final

from ssplan.plugins.shared.graph.components import Components
from ssplan.space import SearchSpace

def components(space: SearchSpace, *, whole: bool = False) -> list[list[int]]: ...

@final
class Envelope(Components):
    def __init__(self, space: SearchSpace, *, whole: bool = False) -> None: ...
