from ssplan.monitor import Monitor
from ssplan.plugins.formats.automata.program import Program
from ssplan.plugins.formats.automata.terms import Terms

class Generator:
    def __init__(self, program: Program, terms: Terms, monitor: Monitor) -> None: ...
    @property
    def program(self) -> Program: ...
    @property
    def terms(self) -> Terms: ...
