"""The LM-cut heuristic."""

from ssplan.context import Context
from ssplan.heuristic import Heuristic
from ssplan.hooks import hookimpl
from ssplan.plugin import EVERY_OBJECTIVE, Plugin
from ssplan.plugins.heuristics._estimator import TaskHeuristic
from ssplan.plugins.heuristics.relaxation._hmax_lmcut import LandmarkCut


def _build(context: Context, options: None) -> Heuristic:
    return TaskHeuristic(context, options, lambda: LandmarkCut(context))


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "A sum of landmarks' costs when deletes are ignored and outcomes can be chosen."
    return [
        Plugin(
            "heuristic",
            "lmcut",
            _build,
            summary,
            admissible_for=EVERY_OBJECTIVE,
            needs_task=True,
            domain_independent=True,
        )
    ]
