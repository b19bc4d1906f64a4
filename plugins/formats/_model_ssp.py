"""The SSP of an `ssplan.Model`, which is explored on demand.

A search may leave states out only if it knows the largest reward. Where the model does not state that, a
*survey* looks at the nearest states first. If an action earns, there or later, it visits them all.
"""

import inspect
import math
from array import array
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from ssplan.errors import InputError, Revised, SsplanError, UsageError
from ssplan.models import Model
from ssplan.monitor import Monitor
from ssplan.source import Source
from ssplan.ssp import SSP, Transitions
from ssplan.tolerances import SAME_NUMBER

_SUM_TOLERANCE = 1e-8
# The outcomes after which a survey that has met no gain ends. Costs are seldom negative.
_SURVEY_OF_REWARDS, _SURVEY_OF_COSTS = 500_000, 10_000


class _Numbering(dict[Hashable, int]):
    def __init__(self) -> None:
        self.labels: list[Hashable] = []

    def __missing__(self, label: Hashable) -> int:
        self[label] = len(self.labels)
        self.labels.append(label)
        return self[label]


class _Choice(NamedTuple):
    action: int
    cost: float
    """Of either sign."""
    outcomes: dict[int, float]
    uses: tuple[tuple[int, float], ...]


class _Store:
    """Keeps what the survey has seen, in little memory, so that the model is asked only once."""

    def __init__(self) -> None:
        self._spans: dict[int, range] = {}
        self._actions, self._ends, self._successors = array("i"), array("q", [0]), array("i")
        self._costs, self._chances = array("d"), array("d")
        self._uses: dict[int, tuple[tuple[int, float], ...]] = {}

    def __contains__(self, state: int) -> bool:
        return state in self._spans

    def __getitem__(self, state: int) -> Iterator[_Choice]:
        for index in self._spans[state]:
            run = slice(self._ends[index], self._ends[index + 1])
            outcomes = dict(zip(self._successors[run], self._chances[run], strict=True))
            yield _Choice(self._actions[index], self._costs[index], outcomes, self._uses.get(index, ()))

    def add(self, state: int, choices: list[_Choice]) -> None:
        self._spans[state] = range(len(self._actions), len(self._actions) + len(choices))
        for action, cost, outcomes, uses in choices:
            if uses:
                self._uses[len(self._actions)] = uses
            self._actions.append(action)
            self._costs.append(cost)
            self._successors.extend(outcomes)
            self._chances.extend(outcomes.values())
            self._ends.append(len(self._successors))

    @property
    def outcome_count(self) -> int:
        return len(self._successors)


class ModelSSP(SSP):
    def __init__(
        self,
        model: Model,
        source: Source,
        max_states: int,
        *,
        earns: bool = False,
        starts: Iterable[Hashable] = (),
    ) -> None:
        """`starts` are states to survey from, beside the initial ones."""
        self._model, self._max_states, self._horizon = model, max_states, source.settings.horizon
        self._states, self._actions, self._resources = _Numbering(), _Numbering(), _Numbering()
        self._store, self._source = _Store(), source
        # Those by outcome count only where the model has no expectations.
        stated = self._defined("cost", "reward") or self._defined("outcome_cost", "outcome_reward")
        if len(stated) > 1:
            raise InputError(f"the model defines both {' and '.join(stated)}; keep one")
        self._worth = stated[0] if stated else "cost"
        self.maximises, self._has_resources = self._worth.endswith("reward"), _has_resources(model)
        self.has_goals = bool(self._defined("is_goal"))
        if not self.has_goals and source.discount is None and self._horizon is None:
            raise UsageError("the model has no goal: define is_goal, or give a discount or a horizon")
        try:
            largest = model.largest_reward() if callable(model.largest_reward) else model.largest_reward
            if not math.isfinite(largest):
                raise ValueError(f"largest_reward is {largest}")
            self._initial = list(self._distribution(model.initial_distribution()).items())
        except Exception as error:
            raise _blamed(error, "as it starts") from error
        self._starts = dict.fromkeys(starts)
        self._surveyed_starts = len(self._starts)
        for label in self._starts:
            self.add_state(label)
        owners = [model, *(kind for kind in type(model).__mro__ if kind is not Model)]
        self._is_stated = any("largest_reward" in vars(owner) for owner in owners)
        self.cost_shift = max(float(largest), 0.0)
        self._is_surveyed = bool(stated) and not self._is_stated
        """Whether the largest reward comes from a look at all that the initial states lead to."""
        if self._is_surveyed or self._has_resources:
            self._start_with_survey(source, earns)

    def __reduce__(self) -> Any:
        reduced: Any = super().__reduce__()
        make, arguments, (_, fields) = reduced
        return make, arguments, (vars(self) | {"_source": None}, fields)

    def initial_distribution(self) -> list[tuple[int, float]]:
        return list(self._initial)

    def is_goal(self, state: int) -> bool:
        try:
            return bool(self._model.is_goal(self._states.labels[state]))
        except Exception as error:
            raise _blamed(error, f"in the goal test of {self.describe(state)}") from error

    def expand(self, state: int, transitions: Transitions) -> int:
        shift = self.cost_shift
        for action, cost, outcomes, uses in self._store[state] if state in self._store else self._ask(state):
            # A reward that was computed can exceed the stated largest by rounding.
            if shift + cost < -SAME_NUMBER * shift:
                raise self._too_large(state, action, cost)
            transitions.add_action(action, max(shift + cost, 0.0))
            for which, amount in uses:
                transitions.add_cost(which, amount)
            for successor, probability in outcomes.items():
                transitions.add_outcome(successor, probability)
        return 0

    def outcome_costs(self, state: int, action: int) -> list[tuple[int, float, float]] | None:
        if not self._worth.startswith("outcome"):
            return None
        label, name = self.state_label(state), self.action_label(action)
        outcomes = self._distribution(self._model.outcomes(label, name))
        return [
            (each, chance, self._cost(label, name, self.state_label(each)))
            for each, chance in outcomes.items()
        ]

    def state_label(self, state: int) -> Hashable:
        return self._states.labels[state]

    def state_number(self, label: Any) -> int | None:
        return self._states.get(label)

    def add_state(self, label: Hashable) -> int:
        """The number of any state of the model, new if need be."""
        self._starts[label] = None
        return self._states[label]

    def survey_from(self, start: int) -> None:
        """Looks for a larger reward where the first survey could not come, since a search may pass it by."""
        queue, seen, most = [start], {start}, self._store.outcome_count + _SURVEY_OF_COSTS
        for state in queue if self._is_surveyed else ():
            if self._store.outcome_count > most:
                return
            if state in self._store:
                continue
            try:
                choices = [] if self.is_goal(state) else self._ask(state)
            except InputError:
                continue  # it is no fault unless a run needs this state
            self._store.add(state, choices)
            for action, cost, outcomes, _ in choices:
                if self.cost_shift + cost < -SAME_NUMBER * self.cost_shift:
                    raise self._too_large(state, action, cost)
                queue += [each for each in outcomes if each not in seen]
                seen.update(outcomes)

    def action_label(self, action: int) -> Hashable:
        return self._actions.labels[action]

    def _defined(self, *methods: str) -> list[str]:
        return [name for name in methods if getattr(type(self._model), name) is not getattr(Model, name)]

    def _start_with_survey(self, source: Source, earns: bool) -> None:
        is_thorough = not self._is_stated and self.maximises
        is_whole = self._survey(
            source.monitor, _SURVEY_OF_REWARDS if is_thorough else _SURVEY_OF_COSTS, earns
        )
        self._is_surveyed &= is_whole
        # A resource may be used only far from the start, or by no run at all, as when it starts in a goal.
        if self._has_resources and not (is_whole and self.cost_names):
            for name in getattr(source.settings, "budget", None) or ():
                self._resource(name)
        if is_thorough and not is_whole and self.cost_shift == 0:
            source.notes.append(
                "No action near the start earns anything, and the answer assumes that none does. "
                "Say what the most is in largest_reward."
            )

    def _survey(self, monitor: Monitor, outcomes: int, earns: bool) -> bool:
        """Explores breadth first, and raises `cost_shift` to each reward. Returns whether it saw all."""
        state, depth, layer_end, is_whole = 0, 0, len(self._states), True
        while state < len(self._states):
            if state == layer_end:
                depth, layer_end = depth + 1, len(self._states)
            if depth == self._horizon:
                break
            if not earns and self._store.outcome_count > outcomes:
                return False
            if state == self._max_states:
                raise InputError(
                    f"the model has over {state:,} states, too many to find its largest reward. "
                    "Set largest_reward, or allow more with format='python:max_states=N'."
                )
            monitor.poll()
            try:
                choices = [] if self.is_goal(state) else self._ask(state)
            except InputError:
                is_whole = False  # it is no fault unless a run needs this state
            else:
                self._store.add(state, choices)
                if not self._is_stated:
                    self.cost_shift = max([self.cost_shift, *(-choice.cost for choice in choices)])
                    earns = earns or self.cost_shift > 0
            state += 1
        return is_whole

    def _too_large(self, state: int, action: int, cost: float) -> InputError:
        stated = f"the reward is {-cost:.12g}" if self.maximises else f"the cost is {cost:.12g}"
        place = f"with the action {self.action_label(action)!r} in {self.describe(state)}"
        message = f"the model fails {place}: {stated}; set largest_reward to at least {-cost:.12g}"
        has_seen_all = self.cost_shift and len(self._starts) == self._surveyed_starts
        if self._is_stated or has_seen_all or self._source is None:
            return InputError(message)
        return Revised(
            message,
            lambda: ModelSSP(self._model, self._source, self._max_states, earns=True, starts=self._starts),
        )

    def _ask(self, state: int) -> list[_Choice]:
        """The state's actions that are not forbidden."""
        model, label, action, choices = self._model, self._states.labels[state], None, []
        by_outcome = self._worth.startswith("outcome")
        try:
            for action in dict.fromkeys(model.actions(label)):
                if action is None:
                    raise ValueError("None is no action, since it stands for giving up")
                if (cost := 0.0 if by_outcome else self._cost(label, action)) == math.inf:
                    continue
                outcomes = self._distribution(model.outcomes(label, action))
                for successor, chance in outcomes.items() if by_outcome else ():
                    cost += chance * self._cost(label, action, self.state_label(successor))
                if cost < math.inf:
                    uses = self._uses(label, action) if self._has_resources else ()
                    choices.append(_Choice(self._actions[action], cost, outcomes, uses))
        except Exception as error:
            place = "in" if action is None else f"with the action {action!r} in"
            raise _blamed(error, f"{place} {self.describe(state)}") from error
        return choices

    def _cost(self, *arguments: Any) -> float:
        worth = float(getattr(self._model, self._worth)(*arguments))
        if not (cost := 0.0 - worth if self.maximises else worth) > -math.inf:
            raise InputError(
                f"the {'reward' if self.maximises else 'cost'} is {worth}, which is no finite number"
            )
        return cost

    def _uses(self, state: Any, action: Any) -> tuple[tuple[int, float], ...]:
        amounts = self._model.resources(state, action)
        if not isinstance(amounts, Mapping):
            raise InputError('resources must give amounts by name, as in {"fuel": 2}')
        for name, amount in amounts.items():
            if not (isinstance(name, str) and 0 <= amount < math.inf):
                raise InputError(
                    f"the resource {name!r} is {amount}; it needs a name, and a finite amount from 0"
                )
        return tuple((self._resource(name), float(amount)) for name, amount in amounts.items())

    def _resource(self, name: str) -> int:
        if name not in self._resources:
            self.cost_names += (name,)
        return self._resources[name]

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


def _has_resources(model: Model) -> bool:
    """A model may use the name for something of its own."""
    try:
        inspect.signature(model.resources).bind(None, None)
    except (TypeError, ValueError):
        return False
    return getattr(model.resources, "__func__", None) is not Model.resources


def _blamed(error: Exception, place: str) -> Exception:
    if isinstance(error, MemoryError):
        return MemoryError()
    cause = error if isinstance(error, SsplanError) else f"{type(error).__name__}: {error}"
    return InputError(f"the model fails {place}: {cause}")
