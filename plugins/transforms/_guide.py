"""A solve under a large penalty, whose costs show `max-prob` and `mcmp` where to look."""

from contextlib import suppress
from functools import partial

import attrs

from ssplan.check import Solution
from ssplan.errors import SsplanError
from ssplan.objective import Objective
from ssplan.plugin import option
from ssplan.plugins.shared.search.certificate import Certificate
from ssplan.plugins.transforms._copying import copy_explored
from ssplan.run import Run
from ssplan.space import SearchSpace
from ssplan.tolerances import SAME_NUMBER

FAILURE_PROBABILITY = Objective(name="max-prob", cost_scale=0, give_up_cost=1)

# In units of the highest cost. A smaller penalty explores too little, and a larger one lets the search stall.
_PENALTY = 1e4
# How near the bound must come to the guide's chances, relative to the smaller.
_NEAR = 1e-4


@attrs.frozen(eq=False, repr=False, slots=False)
class Options:
    guide: bool | None = option(None, "First solve a ground task under a large penalty. Off under --plain.")


class _BadStartError(SsplanError):
    """The guide's states do not prove its policy, and a search does better without them."""


def guiding_solution(run: Run, options: Options | None) -> Solution | None:
    """The best policy under a large penalty, if the task has costs and the run's settings can find it."""
    assert run.settings.heuristic is not None
    heuristic, task = run.registry.find("heuristic", run.settings.heuristic.name).plugin, run.ssp.task
    wanted = not run.settings.plain if options is None or options.guide is None else options.guide
    if not wanted or task is None or not all(map(heuristic.is_admissible_for, ("penalty", "max-prob"))):
        return None
    penalty = _PENALTY * float(task.minimum_costs.max(initial=0))
    if penalty == 0:
        return None
    solution = run.solve(Objective(name="penalty", give_up_cost=penalty), final=False)
    return solution if solution.status == "solved" and solution.space.heuristic.admissible else None


def likeliest_solution(run: Run, guide: Solution | None, *, final: bool) -> Solution:
    """Solves `max-prob`, from the guide's work if that settles it. Unless `final`, it judges the guide."""
    assert run.settings.heuristic is not None
    if guide is not None:
        with suppress(_BadStartError):
            return run.solve(FAILURE_PROBABILITY, final=final, prepare=partial(_start_from, guide))
    if guide is None or final:
        return run.solve(FAILURE_PROBABILITY, final=final)
    # A search that passed over small gains would leave them in its fringe, as doubts about the guide.
    context = run.context(FAILURE_PROBABILITY)
    context = attrs.evolve(context, settings=run.settings.replace(epsilon=SAME_NUMBER))
    heuristic = context.heuristic(run.settings.heuristic)
    return run.search(context, heuristic, prepare=partial(copy_policy, guide.space))


def _start_from(guide: Solution, space: SearchSpace) -> None:
    """Gives a `max-prob` solve the guide's states and policy, and the bounds that those states prove."""
    was_lazy = space.lazy
    space.evaluate_lazily(True)
    copy_explored(guide.space, space)
    space.evaluate_lazily(was_lazy)
    copy_policy(guide.space, space)
    certificate = Certificate(space, 0, 0)
    certificate.sharpen(0)
    chance = guide.goal_probability or 0.0
    if 1 - chance - certificate.lower_bound() > _NEAR * min(chance, 1 - chance):
        raise _BadStartError("the guide is not proven")
    certificate.raise_values()


def copy_policy(source: SearchSpace, target: SearchSpace) -> None:
    pending = target.initial_states()
    while pending:
        state = pending.pop()
        if target.is_fringe(state) and (chosen := source.policy(state)) is not None:
            # Of actions with the same outcomes, each space may have kept another.
            outcomes = source.outcomes(chosen)
            target.set_policy(
                state, next(c for c in target.choices_of(state) if target.outcomes(c) == outcomes)
            )
            pending += (successor for successor, _ in outcomes)
