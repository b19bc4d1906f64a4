"""A compiled heuristic for ssplan."""

import ssplan
from ssplan_unmet_goals._counting import UnmetGoals


@ssplan.hookimpl
def ssplan_plugins() -> list[ssplan.Plugin]:
    return [
        ssplan.Plugin(
            "heuristic",
            "unmet-goals",
            UnmetGoals,
            "The cheapest actions that could set all the unmet goal facts.",
            admissible_for=ssplan.EVERY_OBJECTIVE,
            needs_task=True,
        )
    ]
