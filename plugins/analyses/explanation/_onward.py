"""Solves a policy's model from other states than its initial ones."""

import math
import warnings
from typing import Any, NamedTuple, Self

import attrs

import ssplan
from ssplan.errors import InputError, PenaltyWarning, Revised
from ssplan.ground import GroundSSP
from ssplan.policy import Policy
from ssplan.ssp import SSP, Transitions
from ssplan.task import GroundTask
from ssplan.wrapper import unwrapped

_SHARED = (
    *("maximises", "cost_shift", "goal_reward", "stops_freely", "has_goals", "value_offset", "cost_names"),
    *("state_label", "state_number", "action_label", "describe"),
)
_Starts = tuple[tuple[int, float], ...]


class Worth(NamedTuple):
    """What a way to go on attains, if one is known, and bounds on the best."""

    value: float | None
    lower: float
    upper: float
    goal_probability: float | None

    @classmethod
    def exactly(cls, value: float, goal_probability: float) -> Self:
        return cls(value, value, value, goal_probability)

    def plus(self, other: "Worth", chance: float, discount: float) -> "Worth":
        def added(own: Any, more: Any, weight: float) -> Any:
            return own if weight == 0 else None if own is None or more is None else own + weight * more

        weights = (*[chance * discount] * 3, chance)
        return Worth(*map(added, self, other, weights))


def dead_ends_are_free(policy: Policy) -> bool:
    """Whether a run ends at no cost in a dead end, and only there."""
    is_free = policy.payoff.give_up == 0 and policy.payoff.cost != 0 and policy.discount is None
    return is_free and policy.ssp.has_goals and not policy.ssp.stops_freely


def solve_from(policy: Policy, ssp: SSP, starts: _Starts, left: int | None, seconds: float | None) -> Worth:
    """The best that can be done from this distribution, under the policy's criterion."""
    payoff = policy.payoff
    # Giving up at once is one way to go on, if it is priced.
    may_quit = policy.discount is None and not dead_ends_are_free(policy) and payoff.endless is None
    worst = -math.inf if payoff.maximises else math.inf
    sure = payoff.give_up if may_quit and ssp.has_goals else worst
    lower, upper = (sure, math.inf) if payoff.maximises else (-math.inf, sure)
    if seconds is not None and seconds <= 0:
        return Worth(None, lower, upper, None)
    settings: dict[str, Any] = {
        "dead_ends": policy.dead_ends,
        "penalty": policy.penalty,
        "discount": policy.discount,
    }
    model = _started(ssp, starts)
    if "horizon" in policy.settings:
        settings["horizon"] = left
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PenaltyWarning)
        result = ssplan.solve(model, time_limit=seconds, gap=1e-6, **settings)
    if result.status == "unsolvable":
        return Worth(worst, worst, worst, None)
    return Worth(
        result.value,
        lower if result.lower_bound is None else max(lower, result.lower_bound),
        upper if result.upper_bound is None else min(upper, result.upper_bound),
        result.goal_probability,
    )


def _started(ssp: SSP, starts: _Starts) -> GroundTask | SSP:
    if not isinstance(ssp, GroundSSP):
        return _Restarted(ssp, starts)
    states, chances = zip(*starts, strict=True)
    # Objects that are alike at the start need not be so in these states.
    findings: dict[str, Any] = {"forgettable": None, "interchangeable": (), "canonicalisers": ()}
    return attrs.evolve(
        ssp.task, initial_states=ssp.state_facts(states), initial_probabilities=chances, **findings
    )


class _Restarted(SSP):
    """A model with another initial distribution."""

    def __init__(self, model: SSP, starts: _Starts) -> None:
        self._model, self._starts = model, starts
        for name in _SHARED:
            setattr(self, name, getattr(model, name))
        # A wrapper's states have taken in the bounds of the question.
        if (query := getattr(unwrapped(model), "query", None)) is not None:
            self.query = attrs.evolve(query, window=None, steps=None, threshold=None, filter=None)

    def initial_distribution(self) -> list[tuple[int, float]]:
        return list(self._starts)

    def is_goal(self, state: int) -> bool:
        return self._model.is_goal(state)

    def expand(self, state: int, transitions: Transitions) -> int:
        try:
            return self._model.expand(state, transitions)
        except Revised as revised:  # which would start again from the model's own initial states
            raise InputError(str(revised)) from None
