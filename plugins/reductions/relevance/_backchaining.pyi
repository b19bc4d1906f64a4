from ssplan.monitor import Monitor
from ssplan.task import GroundTask, Ints

def relevant(
    task: GroundTask, changing_variables: Ints, allowed_actions: Ints, every_action: bool, monitor: Monitor
) -> tuple[Ints, Ints]: ...
