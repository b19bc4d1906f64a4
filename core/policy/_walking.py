"""Lists the rows of a policy that is given as a function: the states that it reaches, and its actions."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np

from ssplan.monitor import Monitor
from ssplan.policy._terms import Countdown
from ssplan.ssp import SSP

Chances = Mapping[int, float]
"""The chance of each action. -1 gives up."""
Decide = Callable[[int, int | None], Chances]
"""The actions for a state and what is left of the countdown."""


def walk(
    ssp: SSP,
    decide: Decide,
    countdown: Countdown | None,
    monitor: Monitor,
    transitions: Callable[[int], Any] | None = None,
) -> dict[str, Any]:
    """A policy's fields `states`, `actions`, `draws` and `left`. `decide` is called once for each row.

    `transitions` may stand in for the SSP's own, to spare expanding a state twice.
    """

    def successors(state: int, action: int) -> list[int]:
        outcomes = next(entry[2] for entry in (transitions or ssp.transitions)(state) if entry[0] == action)
        return [successor for successor, _ in outcomes]

    # Under a countdown, a state comes up again and again.
    onward = successors if countdown is None else cache(successors)
    start = None if countdown is None else countdown.start
    queue = [(int(state), start) for state, chance in zip(*ssp.initial_arrays(), strict=True) if chance > 0]
    seen, rows = set(queue), _Rows()
    for state, left in queue:
        monitor.poll()
        if ssp.is_goal(state) or (countdown and left is not None and countdown.is_over(left)):
            continue
        rows.add(state, left, chances := decide(state, left))
        for action in chances:
            if action < 0:
                continue
            after = left - countdown.spent(ssp, state, action) if countdown and left is not None else None
            for successor in onward(state, action) if after is None or after >= 0 else ():
                if (successor, after) not in seen:
                    seen.add((successor, after))
                    queue.append((successor, after))
    return rows.fields(countdown)


def in_runs(
    states: Iterable[int],
    changes: Callable[[int], Iterable[int]],
    decide: Decide,
    countdown: Countdown,
    monitor: Monitor,
) -> dict[str, Any]:
    """As `walk`, for all these states with any steps left. An action may change only at `changes`."""
    rows = _Rows()
    for state in states:
        monitor.poll()
        for left in sorted({1, *(left for left in changes(state) if 1 <= left <= countdown.start)}):
            rows.add(state, left, decide(state, left))
    return rows.fields(countdown) | {"in_runs": True}


class _Rows:
    def __init__(self) -> None:
        self._rows: list[tuple[int, int, int]] = []
        self._draws: dict[int, Chances] = {}

    def add(self, state: int, left: int | None, chances: Chances) -> None:
        if len(chances) > 1:
            self._draws[len(self._rows)] = chances
        self._rows.append((state, max(chances, key=chances.__getitem__), left or 0))

    def fields(self, countdown: Countdown | None) -> dict[str, Any]:
        states, actions, left = np.array(self._rows, np.int32).reshape(-1, 3).T.copy()
        return {"states": states, "actions": actions, "draws": self._draws, "left": countdown and left}
