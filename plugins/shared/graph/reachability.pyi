from ssplan.monitor import Monitor

class Reachability:
    def __init__(self, monitor: Monitor) -> None: ...
