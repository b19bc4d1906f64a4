"""The h-max heuristic."""

from ssplan.context import Context
from ssplan.heuristic import Heuristic
from ssplan.hooks import hookimpl
from ssplan.plugin import EVERY_OBJECTIVE, Plugin
from ssplan.plugins.heuristics._estimator import TaskHeuristic
from ssplan.plugins.heuristics.relaxation._hmax_lmcut import HMax


def _build(context: Context, options: None) -> Heuristic:
    return TaskHeuristic(context, options, lambda: HMax(context))


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "The most expensive subgoal when deletes are ignored and outcomes can be chosen."
    return [
        Plugin(
            "heuristic",
            "hmax",
            _build,
            summary,
            admissible_for=EVERY_OBJECTIVE,
            needs_task=True,
            domain_independent=True,
        )
    ]
