from typing import final

from ssplan.native.packing import Canonicaliser

@final
class Orbits(Canonicaliser): ...
