from ssplan.monitor import Monitor

class PolicyIteration:
    def __init__(self, monitor: Monitor) -> None: ...
