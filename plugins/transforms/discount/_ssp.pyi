from ssplan.context import Context
from ssplan.ssp import SSP
from ssplan.wrapper import Wrapper

class Discounted(Wrapper):
    @property
    def inner(self) -> SSP: ...
    @property
    def discount(self) -> float: ...
    def __init__(self, context: Context, discount: float) -> None: ...
