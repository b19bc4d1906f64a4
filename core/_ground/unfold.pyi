from ssplan.monitor import Monitor
from ssplan.policy import Policy

def unfold(policy: Policy, monitor: Monitor) -> Policy: ...
