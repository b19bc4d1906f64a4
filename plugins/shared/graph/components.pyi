from ssplan.monitor import Monitor

class Components:
    def __init__(self, monitor: Monitor) -> None: ...
