"""Samples runs of a policy."""

import math
import random
from bisect import bisect
from functools import cache
from itertools import accumulate
from typing import Any

import attrs
import numpy as np

from ssplan.errors import UsageError
from ssplan.monitor import Monitor
from ssplan.policy import Policy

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


def simulate(policy: Policy, runs: int, seed: int, max_steps: int, monitor: Monitor) -> Simulation:
    if runs < 1 or max_steps < 1:
        raise UsageError("a simulation needs at least one run and one step")
    sampler = _Sampler(policy, seed, max_steps, monitor)
    trace: list[TraceStep] = []
    totals, lengths, endings = zip(*(sampler.run(None if n else trace) for n in range(runs)), strict=True)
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


class _Sampler:
    def __init__(self, policy: Policy, seed: int, max_steps: int, monitor: Monitor) -> None:
        self._policy, self._max_steps, self._monitor = policy, max_steps, monitor
        self._random = random.Random(seed).random
        self._starts, chances = policy.ssp.initial_arrays()
        self._start_thresholds = np.cumsum(chances)[:-1]
        self._sign = -1 if policy.ssp.maximises and policy.objective.cost_scale else 1
        self._move = cache(self._move_in)

    def run(self, trace: list[TraceStep] | None) -> tuple[float, int, str]:
        """A run's total, its number of steps, and how it ended."""
        ssp, discount = self._policy.ssp, 1.0 if self._policy.discount is None else self._policy.discount
        state = int(self._starts[np.searchsorted(self._start_thresholds, self._random(), "right")])
        total, weight, steps = 0.0, 1.0, 0
        while True:
            self._monitor.poll()
            ending, action, value, successors, thresholds = self._move(state)
            if ending is None and (weight < _NEGLIGIBLE_WEIGHT or steps == self._max_steps):
                ending, value = "horizon" if weight < _NEGLIGIBLE_WEIGHT else "cut off", 0.0
            if trace is not None:
                trace.append(
                    TraceStep(ssp.state_label(state), None if ending else ssp.action_label(action), value)
                )
            total += weight * value
            if ending is not None:
                return total, steps, ending
            state = successors[bisect(thresholds, self._random())]
            weight, steps = weight * discount, steps + 1

    def _move_in(self, state: int) -> tuple[str | None, int, float, list[int], list[float]]:
        policy = self._policy
        if policy.ssp.is_goal(state):
            return "goal", -1, 0.0, [], []
        if (step := policy.step(state)) is None:
            cost = policy.objective.give_up_cost if policy.discount is None else 0.0
            return "gave up", -1, self._sign * cost, [], []
        value = self._sign * (step.cost - policy.ssp.cost_shift) * policy.objective.cost_scale + 0.0
        thresholds = list(accumulate(probability for _, probability in step.outcomes[:-1]))
        return None, step.action, value, [successor for successor, _ in step.outcomes], thresholds
