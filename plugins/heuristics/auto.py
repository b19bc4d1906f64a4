"""The default heuristic, which grows stronger as the search grows longer."""

from ssplan.context import Context
from ssplan.heuristic import Heuristic
from ssplan.hooks import hookimpl
from ssplan.plugin import EVERY_OBJECTIVE, Plugin
from ssplan.plugins.heuristics._adaptive import Adaptive, Adviser
from ssplan.plugins.heuristics._base import Estimator, TaskHeuristic
from ssplan.plugins.heuristics._collection import Collection
from ssplan.plugins.heuristics._counting import OperatorCounting
from ssplan.plugins.heuristics._dead_ends import LearnedDeadEnds
from ssplan.plugins.heuristics._recipes import Recipes
from ssplan.plugins.heuristics._structure import Structure

# How many states the search is taken to be spared by one dead end found, and by one better estimate.
_DEAD_END_REWARD = 50
_COUNTING_REWARD = 4
# About 20 ms. Thousands of rows can take minutes, in a task that the search would finish at once.
_WORK_FOR_A_PROGRAM = 2_000_000


def _build(context: Context, options: None) -> Heuristic:
    if context.objective.give_up_cost == 0:
        return TaskHeuristic(context, options, lambda: Estimator(context))
    structure = Structure(context.task, context.monitor)
    counting = OperatorCounting(context, structure, allowance=_WORK_FOR_A_PROGRAM)
    return Adaptive(
        context,
        Collection(context, Recipes(context, structure, counting)),
        Adviser(LearnedDeadEnds(context), _DEAD_END_REWARD),
        Adviser(counting, _COUNTING_REWARD),
    )


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "Pattern databases on top of h-roc, made stronger for as long as the search goes on."
    return [Plugin("heuristic", "auto", _build, summary, admissible_for=EVERY_OBJECTIVE, needs_task=True)]
