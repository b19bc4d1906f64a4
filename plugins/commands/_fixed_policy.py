"""Evaluates a given policy, in a search space that offers nothing else."""

import heapq
import math
from typing import NamedTuple

import attrs

from ssplan.errors import InputError
from ssplan.objective import Objective
from ssplan.plugins.shared import evaluate_policy
from ssplan.policy import Policy
from ssplan.run import Run
from ssplan.space import SearchSpace
from ssplan.ssp import SSP
from ssplan.wrapper import Wrapper, unwrapped_state


class Worth(NamedTuple):
    value: float
    goal_probability: float | None
    looping_state: str | None


class _Following:
    """The restriction of a wrapped model to a policy. Where that has no say, a wrapper may act."""

    def __init__(self, policy: Policy, ssp: SSP) -> None:
        self._model, self._ssp = policy.ssp, ssp
        self._actions = dict(zip(policy.states.tolist(), policy.actions.tolist(), strict=True))

    def allows(self, state: int, action: int) -> bool:
        own = unwrapped_state(self._ssp, state)
        wanted = self._actions.get(own)
        return wanted in (None, action) or (wanted == -1 and not self._model.transitions(own))

    def may_give_up(self, state: int) -> bool:
        return self._actions.get(unwrapped_state(self._ssp, state)) == -1


def worth(policy: Policy, run: Run) -> Worth:
    _check_giving_up(policy, run)
    ssp = run.wrap(policy.ssp)
    objective = attrs.evolve(policy.objective, restriction=_Following(policy, ssp)).for_model(ssp)
    context = attrs.evolve(run.context(objective), ssp=ssp, objective=objective)
    space = SearchSpace(context, context.heuristic("zero"))
    space.simplify(self_loops=False)
    pending = space.initial_states()
    seen = set(pending)
    for state in pending:
        if not ssp.is_goal(state):
            choices = space.choices_of(state)[:1]
            space.set_policy(state, choices[0] if choices else None)
            fresh = {successor for choice in choices for successor, _ in space.outcomes(choice)} - seen
            seen |= fresh
            pending += fresh
    evaluation = evaluate_policy(space)
    return Worth(
        objective.to_user(evaluation.value),
        evaluation.goal_probability if not isinstance(ssp, Wrapper) or ssp.has_parent_goals else None,
        ssp.describe(evaluation.looping_state) if evaluation.looping_state >= 0 else None,
    )


def _check_giving_up(policy: Policy, run: Run) -> None:
    objective, ssp = policy.objective, policy.ssp
    states = policy.states[policy.actions < 0].tolist() if policy.discount is None else []
    if not objective.may_give_up:
        at_fault = next(iter(states), None)
    elif objective.restriction is not None:
        at_fault = next((state for state in states if not objective.restriction.may_give_up(state)), None)
    else:
        # Giving up for free is meant for dead ends, or it would be the best policy of all.
        at_fault = _reaching_goal(states, policy.ssp, run) if objective.dead_ends_are_free else None
    if at_fault is not None:
        raise InputError(
            f"{run.settings.policy}: the policy gives up in {ssp.describe(at_fault)}, "
            f"where '{policy.dead_ends}' does not allow it"
        )


def _reaching_goal(states: list[int], ssp: SSP, run: Run) -> int | None:
    """One of these states from which a goal can be reached."""
    seen = set[int]()
    context = attrs.evolve(run.context(Objective(name="avoid")), ssp=ssp)
    guide = context.heuristic("zero" if ssp.task is None else "hmax")
    for start in states:
        pending = [(0.0, start)]
        while pending:
            run.monitor.poll()
            for *_, outcomes in ssp.transitions(heapq.heappop(pending)[1]):
                for state in {successor for successor, _ in outcomes} - seen:
                    seen.add(state)
                    if ssp.is_goal(state):
                        return start
                    if (estimate := guide.estimate(state)) < math.inf:
                        heapq.heappush(pending, (estimate, state))
    return None
