from ssplan.monitor import Monitor

class Elimination:
    def __init__(self, monitor: Monitor) -> None: ...
