"""Samples runs of a policy.

The first run, which is shown, takes place in the user's task. The others take place among the states that
the search saw: a run has the same distribution of costs there, and meets the same few states again.
"""

import math
import random
from bisect import bisect
from collections.abc import Callable
from functools import cache, partial
from itertools import accumulate
from typing import Any, NamedTuple

import attrs
import numpy as np

from ssplan.errors import UsageError
from ssplan.ground import GroundSSP
from ssplan.monitor import Monitor
from ssplan.policy._table import Table, step_of
from ssplan.ssp import SSP

_NORMAL_QUANTILE = 1.959963984540054
# A discounted run is over once its further steps weigh less than this.
_NEGLIGIBLE_WEIGHT = 1e-9


@attrs.frozen
class TraceStep:
    state: Any
    action: Any
    """None in the last step, where the run ends."""
    value: float
    """What the step costs or earns, before any discount."""


@attrs.frozen(kw_only=True)
class Simulation:
    """Figures are in the user's terms, as a result's are."""

    runs: int
    mean: float
    confidence_interval: tuple[float, float]
    """95%, for the mean, by the normal approximation."""
    success_rate: float
    """The share of runs that reached a goal."""
    gave_up: int
    cut_off: int
    """Runs that were still going after `max_steps`. They count with what they had cost by then."""
    mean_steps: float
    trace: tuple[TraceStep, ...] = attrs.field(repr=False)
    """The first run."""
    trace_ending: str
    """`goal`, `gave up`, `cut off`, or `horizon` for a discounted run that no longer counts."""


def simulate(policy: Table, runs: int, seed: int, max_steps: int, monitor: Monitor) -> Simulation:
    if runs < 1 or max_steps < 1:
        raise UsageError("a simulation needs at least one run and one step")
    generator = random.Random(seed)
    stored = shown = _Sampler(policy._ssp, cache(partial(_stored_move, policy)), generator, monitor)
    if policy._hides_atoms:
        user = policy._user_atoms(monitor).ssp
        shown = _Sampler(user, _user_moves(policy, user, stored.move, generator), generator, monitor)
    discount = 1.0 if policy.discount is None else policy.discount
    trace: list[TraceStep] = []
    samples = [shown.run(discount, max_steps, trace)]
    samples += (stored.run(discount, max_steps, None) for _ in range(runs - 1))
    totals, lengths, endings = zip(*samples, strict=True)
    mean = math.fsum(totals) / runs
    known = runs > 1 and math.isfinite(mean)
    margin = _NORMAL_QUANTILE * float(np.std(totals, ddof=1)) / math.sqrt(runs) if known else math.inf
    return Simulation(
        runs=runs,
        mean=mean,
        confidence_interval=(mean - margin, mean + margin) if known else (-math.inf, math.inf),
        success_rate=endings.count("goal") / runs,
        gave_up=endings.count("gave up"),
        cut_off=endings.count("cut off"),
        mean_steps=sum(lengths) / runs,
        trace=tuple(trace),
        trace_ending=endings[0],
    )


class _Move(NamedTuple):
    ending: str | None
    action: int = -1
    value: float = 0.0
    successors: tuple[int, ...] = ()
    thresholds: tuple[float, ...] = ()
    """Where in [0, 1) each successor but the last ends."""


def _taking(action: int, value: float, outcomes: list[tuple[int, float]]) -> _Move:
    successors, probabilities = zip(*outcomes, strict=True)
    return _Move(None, action, value, successors, tuple(accumulate(probabilities[:-1])))


def _stored_move(policy: Table, state: int) -> _Move:
    ssp, objective = policy._ssp, policy.objective
    if ssp.is_goal(state):
        return _Move("goal")
    sign = -1 if ssp.maximises and not objective.actions_are_free else 1
    if (step := step_of(ssp, state, policy._actions[policy._places[state]])) is None:
        return _Move("gave up", value=sign * (objective.give_up_cost if policy.discount is None else 0.0))
    value = sign * (step.cost - ssp.cost_shift) * objective.cost_scale + 0.0
    return _taking(step.action, value, step.outcomes)


def _user_moves(
    policy: Table, ssp: GroundSSP, stored_move: Callable[[int], _Move], generator: random.Random
) -> Callable[[int], _Move]:
    rule = cache(policy._user_rule)

    def move(state: int) -> _Move:
        if ssp.is_goal(state):
            return _Move("goal")
        place, (action, *_) = rule(state)
        stored = stored_move(int(policy._states[place]))
        if stored.ending is not None:
            return stored
        # Draws over dropped atoms may be too many to multiply out.
        return _taking(action, stored.value, ssp.outcomes(state, action, generator.getrandbits(64)))

    return move


class _Sampler:
    def __init__(
        self, ssp: SSP, move: Callable[[int], _Move], generator: random.Random, monitor: Monitor
    ) -> None:
        self._ssp, self.move, self._random, self._monitor = ssp, move, generator.random, monitor
        self._starts, chances = ssp.initial_arrays()
        self._start_thresholds = np.cumsum(chances)[:-1]

    def run(self, discount: float, max_steps: int, trace: list[TraceStep] | None) -> tuple[float, int, str]:
        """A run's total, its number of steps, and how it ended."""
        state = int(self._starts[np.searchsorted(self._start_thresholds, self._random(), "right")])
        total, weight, steps = 0.0, 1.0, 0
        while True:
            self._monitor.poll()
            ending, action, value, successors, thresholds = self.move(state)
            if ending is None and (weight < _NEGLIGIBLE_WEIGHT or steps == max_steps):
                ending, value = "horizon" if weight < _NEGLIGIBLE_WEIGHT else "cut off", 0.0
            if trace is not None:
                name = None if ending else self._ssp.action_label(action)
                trace.append(TraceStep(self._ssp.state_label(state), name, value))
            total += weight * value
            if ending is not None:
                return total, steps, ending
            state = successors[bisect(thresholds, self._random())]
            weight, steps = weight * discount, steps + 1
