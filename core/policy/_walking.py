"""Lists the rows of a policy that is given as a function: the states that it reaches, and its actions."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np

from ssplan.monitor import Monitor
from ssplan.policy._terms import Countdown
from ssplan.ssp import SSP

Chances = Mapping[int, float]
"""The chance of each action. -1 gives up."""


def walk(
    ssp: SSP, decide: Callable[[int, int | None], Chances], countdown: Countdown | None, monitor: Monitor
) -> dict[str, Any]:
    """A policy's fields `states`, `actions`, `draws` and `left`. `decide` is called once for each row."""

    def successors(state: int, action: int) -> list[int]:
        outcomes = next(entry[2] for entry in ssp.transitions(state) if entry[0] == action)
        return [successor for successor, _ in outcomes]

    # Under a countdown, a state comes up again and again.
    onward = successors if countdown is None else cache(successors)
    start = None if countdown is None else countdown.start
    queue = [(int(state), start) for state, chance in zip(*ssp.initial_arrays(), strict=True) if chance > 0]
    seen, rows, actions, draws = set(queue), list[tuple[int, int | None]](), [], {}
    for state, left in queue:
        monitor.poll()
        if ssp.is_goal(state) or (countdown and left is not None and countdown.is_over(left)):
            continue
        chances = decide(state, left)
        if len(chances) > 1:
            draws[len(rows)] = chances
        rows.append((state, left))
        actions.append(max(chances, key=chances.__getitem__))
        for action in chances:
            if action < 0:
                continue
            after = left - countdown.spent(ssp, state, action) if countdown and left is not None else None
            for successor in onward(state, action) if after is None or after >= 0 else ():
                if (successor, after) not in seen:
                    seen.add((successor, after))
                    queue.append((successor, after))
    return {
        "states": np.array([state for state, _ in rows], np.int32),
        "actions": np.array(actions, np.int32),
        "draws": draws,
        "left": None if countdown is None else np.array([left for _, left in rows], np.int32),
    }
