from ssplan.monitor import Monitor

class Chain:
    def __init__(self, monitor: Monitor) -> None: ...
