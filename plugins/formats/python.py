"""Models that are Python objects, explored on demand."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

from ssplan.errors import InputError, SsplanError, UsageError
from ssplan.hooks import hookimpl
from ssplan.models import Model
from ssplan.plugin import Plugin
from ssplan.source import Source
from ssplan.ssp import SSP, Transitions
from ssplan.tolerances import SAME_NUMBER

_SUM_TOLERANCE = 1e-8


class _Numbering(dict[Hashable, int]):
    def __init__(self) -> None:
        self.labels: list[Hashable] = []

    def __missing__(self, label: Hashable) -> int:
        self[label] = len(self.labels)
        self.labels.append(label)
        return self[label]


class _ModelSSP(SSP):
    def __init__(self, model: Model, discounted: bool) -> None:
        self._model, self._discounted = model, discounted
        self._states, self._actions = _Numbering(), _Numbering()
        self.maximises = type(model).reward is not Model.reward
        if self.maximises and type(model).cost is not Model.cost:
            raise InputError("the model defines both cost and reward; keep one")
        if not discounted and type(model).is_goal is Model.is_goal:
            raise UsageError("the model has no goal: define is_goal, or give a discount")
        try:
            largest = model.largest_reward() if callable(model.largest_reward) else model.largest_reward
            if not math.isfinite(largest):
                raise ValueError(f"largest_reward is {largest}")
            self.cost_shift = max(float(largest), 0.0) if discounted else 0.0
            self._initial = list(self._distribution(model.initial_distribution()).items())
        except Exception as error:
            raise _blamed(error, "as it starts") from error

    def initial_distribution(self) -> list[tuple[int, float]]:
        return list(self._initial)

    def is_goal(self, state: int) -> bool:
        try:
            return bool(self._model.is_goal(self._states.labels[state]))
        except Exception as error:
            raise _blamed(error, f"in the goal test of {self.describe(state)}") from error

    def expand(self, state: int, transitions: Transitions) -> int:
        label, action = self._states.labels[state], None
        try:
            for action in dict.fromkeys(self._model.actions(label)):
                if action is None:
                    raise ValueError("None is no action, since it stands for giving up")
                transitions.add_action(self._actions[action], self._cost(label, action))
                for successor, probability in self._distribution(self._model.outcomes(label, action)).items():
                    transitions.add_outcome(successor, probability)
        except Exception as error:
            place = "in" if action is None else f"with the action {action!r} in"
            raise _blamed(error, f"{place} {self.describe(state)}") from error
        return 0

    def state_label(self, state: int) -> Hashable:
        return self._states.labels[state]

    def state_number(self, label: Any) -> int | None:
        return self._states.get(label)

    def action_label(self, action: int) -> Hashable:
        return self._actions.labels[action]

    def _cost(self, state: Any, action: Any) -> float:
        reward = self._model.reward(state, action)
        cost = self.cost_shift - reward
        # A reward that was computed can exceed the stated largest by rounding.
        if -SAME_NUMBER * self.cost_shift <= cost < math.inf:
            return max(cost, 0.0)
        stated = f"the reward is {reward}" if self.maximises else f"the cost is {-reward}"
        if not math.isfinite(reward):
            raise InputError(f"{stated}, which is no finite number")
        remedy = f"set largest_reward to at least {reward}" + (
            "" if self._discounted else " and give a discount"
        )
        raise InputError(f"{stated}; {remedy}")

    def _distribution(self, outcomes: Any) -> dict[int, float]:
        chances: dict[int, float] = {}
        for label, probability in outcomes.items() if isinstance(outcomes, Mapping) else outcomes:
            if not probability >= 0:
                raise InputError(f"the probability of {label!r} is {probability}")
            if probability > 0:
                state = self._states[label]
                chances[state] = chances.get(state, 0.0) + float(probability)
        total = math.fsum(chances.values())
        if not abs(total - 1) <= _SUM_TOLERANCE:
            raise InputError(f"the probabilities sum to {total:.12g}, not 1; list (state, probability) pairs")
        return chances if total == 1 else {state: chance / total for state, chance in chances.items()}


def _blamed(error: Exception, place: str) -> Exception:
    if isinstance(error, MemoryError):
        return MemoryError()
    cause = error if isinstance(error, SsplanError) else f"{type(error).__name__}: {error}"
    return InputError(f"the model fails {place}: {cause}")


def _read(source: Source, _options: None) -> SSP:
    if source.model is None:
        raise UsageError("the format 'python' reads no files; pass a Model to ssplan.solve")
    if not isinstance(source.model, Model):
        given = "a class" if isinstance(source.model, type) else f"a {type(source.model).__name__}"
        raise UsageError(f"a model is PPDDL, ssplan.Matrices or an instance of an ssplan.Model, not {given}")
    return _ModelSSP(source.model, source.discount is not None)


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    return [
        Plugin("format", "python", _read, "An ssplan.Model over any hashable states; in the library only.")
    ]
