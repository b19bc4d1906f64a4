"""Evaluates a given policy, as the only one of an SSP that offers nothing else."""

import heapq
import math
from typing import Any, NamedTuple

import attrs

from ssplan import terms
from ssplan.errors import InputError
from ssplan.objective import Objective
from ssplan.plugins.checks.evaluation import evaluate_policy
from ssplan.policy import Policy
from ssplan.run import Run
from ssplan.space import SearchSpace
from ssplan.ssp import SSP, Transitions


class Worth(NamedTuple):
    value: float
    goal_probability: float | None
    looping_state: str | None


class _Following(SSP):
    """Also the restriction to giving up where the policy does."""

    def __init__(self, policy: Policy) -> None:
        self._policy, self._ssp = policy, policy.ssp
        self._giving_up = set(policy.states[policy.actions < 0].tolist())
        self.cost_shift, self.maximises = policy.ssp.cost_shift, policy.ssp.maximises

    def allows(self, state: int, action: int) -> bool:
        return True

    def may_give_up(self, state: int) -> bool:
        return state in self._giving_up

    def initial_distribution(self) -> list[tuple[int, float]]:
        return self._ssp.initial_distribution()

    def initial_arrays(self) -> tuple[Any, Any]:
        return self._ssp.initial_arrays()

    def is_goal(self, state: int) -> bool:
        return self._ssp.is_goal(state)

    def expand(self, state: int, transitions: Transitions) -> int:
        if (step := self._policy.step(state)) is not None:
            transitions.add_action(step.action, step.cost)
            for successor, probability in step.outcomes:
                transitions.add_outcome(successor, probability)
        return 0


def worth(policy: Policy, run: Run) -> Worth:
    _check_giving_up(policy, run)
    following = _Following(policy)
    ssp = run.wrap(following)
    # A plain space keeps an action that loops on its state.
    context = attrs.evolve(
        run.context(attrs.evolve(policy.objective, restriction=following if ssp is following else None)),
        ssp=ssp,
        settings=attrs.evolve(run.settings, plain=True),
    )
    space = SearchSpace(context, context.heuristic("zero"))
    pending = space.initial_states()
    seen = set(pending)
    for state in pending:
        if not ssp.is_goal(state):
            choices = space.choices_of(state)
            space.set_policy(state, choices[0] if choices else None)
            fresh = {successor for choice in choices for successor, _ in space.outcomes(choice)} - seen
            seen |= fresh
            pending += fresh
    evaluation = evaluate_policy(space)
    return Worth(
        terms.outward(ssp, evaluation.value) if policy.objective.cost_scale else evaluation.value,
        evaluation.goal_probability if policy.discount is None else None,
        policy.ssp.describe(evaluation.looping_state) if evaluation.looping_state >= 0 else None,
    )


def _check_giving_up(policy: Policy, run: Run) -> None:
    objective, ssp = policy.objective, policy.ssp
    states = policy.states[policy.actions < 0].tolist() if policy.discount is None else []
    if objective.give_up_cost == math.inf:
        at_fault = next(iter(states), None)
    elif objective.restriction is not None:
        at_fault = next((state for state in states if not objective.restriction.may_give_up(state)), None)
    else:
        # Giving up for free is meant for dead ends, or it would be the best policy of all.
        at_fault = _reaching_goal(states, run) if objective.give_up_cost == 0 else None
    if at_fault is not None:
        raise InputError(
            f"{run.settings.policy}: the policy gives up in {ssp.describe(at_fault)}, "
            f"where '{policy.dead_ends}' does not allow it"
        )


def _reaching_goal(states: list[int], run: Run) -> int | None:
    """One of these states from which a goal can be reached."""
    ssp, seen = run.ssp, set[int]()
    guide = run.context(Objective(name="avoid")).heuristic("zero" if ssp.task is None else "hmax")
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
