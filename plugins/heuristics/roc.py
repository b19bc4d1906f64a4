"""The regrouped operator-counting heuristic, h-roc."""

from ssplan.context import Context
from ssplan.heuristic import Heuristic
from ssplan.hooks import hookimpl
from ssplan.plugin import EVERY_OBJECTIVE, Plugin
from ssplan.plugins.heuristics._estimator import TaskHeuristic
from ssplan.plugins.heuristics.operator_counting._regrouped import RegroupedOperatorCounting
from ssplan.plugins.heuristics.relaxation._hmax_lmcut import DeadEnds
from ssplan.plugins.shared.task.analysis import TaskAnalysis


def _build(context: Context, options: None) -> Heuristic:
    def estimator() -> RegroupedOperatorCounting:
        analysis = TaskAnalysis(context.task, context.monitor)
        return RegroupedOperatorCounting(context, analysis, DeadEnds(context))

    return TaskHeuristic(context, options, estimator, quick=True)


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "A linear program over how often each action is expected to be applied."
    return [
        Plugin(
            "heuristic",
            "roc",
            _build,
            summary,
            admissible_for=EVERY_OBJECTIVE,
            needs_task=True,
            domain_independent=True,
        )
    ]
