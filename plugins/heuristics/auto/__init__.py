"""The default heuristic, which grows stronger as the search grows longer."""

from contextlib import suppress
from functools import partial

import attrs

from ssplan.context import Context
from ssplan.errors import UsageError
from ssplan.heuristic import Heuristic
from ssplan.hooks import hookimpl
from ssplan.plugin import EVERY_OBJECTIVE, Plugin, option
from ssplan.plugins.heuristics._estimator import Estimator, TaskHeuristic
from ssplan.plugins.heuristics.auto._landmark_generator import LandmarkGenerator
from ssplan.plugins.heuristics.auto._online import BudgetedEstimator, OnlineHeuristic
from ssplan.plugins.heuristics.auto._pattern_generators import PatternGenerators
from ssplan.plugins.heuristics.auto._portfolio import FIRST_REVISION, GENERATORS, Portfolio
from ssplan.plugins.heuristics.operator_counting._regrouped import RegroupedOperatorCounting
from ssplan.plugins.heuristics.relaxation._dead_end_learning import DeadEndLearner
from ssplan.plugins.shared.task.analysis import TaskAnalysis, TooLarge
from ssplan.plugins.shared.task.mutexes import Mutexes

# How many states the search is taken to be spared by one dead end found, and by one better estimate.
_DEAD_END_REWARD = 50
_COUNTING_REWARD = 4
# About 20 ms. Thousands of rows can take minutes, in a task that the search would finish at once.
_WORK_FOR_A_PROGRAM = 2_000_000
# Patterns try again with more, once the search has proved long.
_WORK_FOR_MUTEXES = 500_000


@attrs.frozen(eq=False, repr=False, slots=False)
class Options:
    first_revision: int | None = option(
        None,
        f"The search's steps of work before patterns are first built; {FIRST_REVISION:,} if not given.",
        attrs.validators.optional([attrs.validators.ge(0), attrs.validators.lt(1 << 60)]),
    )
    generator: str | None = option(
        None,
        f"Use only this generator: {', '.join(GENERATORS)}.",
        attrs.validators.optional(attrs.validators.in_(GENERATORS)),
    )
    landmarks: bool | None = option(None, "Use landmarks as well as patterns; on if not given.")
    cartesian: bool | None = option(None, "Use Cartesian abstractions as well; on if not given.")
    mutexes: bool | None = option(None, "Show h-roc which facts exclude each other; on if not given.")


def _build(context: Context, options: Options) -> Heuristic:
    off = [name for name in ("landmarks", "cartesian") if getattr(options, name) is False]
    if (only := options.generator) in off:
        raise UsageError(f"the heuristic 'auto' cannot have both generator={only} and {only}=false")
    if context.objective.dead_ends_are_free:
        return TaskHeuristic(context, options, lambda: Estimator(context))
    analysis = TaskAnalysis(context.task, context.monitor)
    mutexes = None
    with suppress(TooLarge):
        mutexes = None if options.mutexes is False else Mutexes(analysis, _WORK_FOR_MUTEXES)
    build_counting = partial(
        RegroupedOperatorCounting, context, analysis, allowance=_WORK_FOR_A_PROGRAM, mutexes=mutexes
    )
    counting = build_counting()
    landmarks = None if options.landmarks is False else LandmarkGenerator(context, build_counting)
    first_revision = FIRST_REVISION if options.first_revision is None else options.first_revision
    patterns = PatternGenerators(context, analysis, counting, mutexes)
    return OnlineHeuristic(
        context,
        first_revision,
        Portfolio(context, patterns, only, landmarks, cartesian="cartesian" not in off),
        BudgetedEstimator(DeadEndLearner(context), _DEAD_END_REWARD),
        BudgetedEstimator(counting, _COUNTING_REWARD),
    )


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "Pattern databases and landmarks on top of h-roc, made stronger as the search goes on."
    return [
        Plugin(
            "heuristic",
            "auto",
            _build,
            summary,
            options=Options,
            admissible_for=EVERY_OBJECTIVE,
            needs_task=True,
            domain_independent=True,
        )
    ]
