"""A gymnasium environment with a transition table, as a matrix model. It does not import gymnasium.

`P[state][action]` lists `(probability, successor, reward, terminated)`. An episode ends with a transition,
and a run here in a state. So a state that episodes only ever end in is a goal, and an ending in any other
state leads to one more state instead, after the environment's own.
"""

import operator
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from ssplan.errors import InputError
from ssplan.models import Matrices
from ssplan.plugins.formats.matrix._arrays import OutcomeCosts, vector
from ssplan.plugins.formats.matrix._checking import ends_at_horizon, to_ssp
from ssplan.source import Source
from ssplan.ssp import SSP

_OUTCOME = np.dtype(
    [("action", int), ("state", int), ("chance", float), ("next", int), ("reward", float), ("ends", bool)]
)


def environment_ssp(environment: Any, source: Source) -> SSP:
    """`environment` is the one inside all its wrappers."""
    outcomes, size = _outcomes(environment.P), len(environment.P)
    initial = getattr(environment, "initial_state_distrib", getattr(environment, "isd", None))
    initial = np.full(size, 1 / size) if initial is None else vector(initial, "initial_state_distrib")
    if initial.shape != (size,):
        raise InputError(f"the environment has {size} states, but {initial.size} initial probabilities")
    goals = _goals(outcomes, initial)
    if (stray := outcomes["ends"] & ~goals[outcomes["next"]]).any():
        outcomes["next"][stray] = size
        size, goals, initial = size + 1, np.append(goals, True), np.append(initial, 0)

    rows, count = outcomes["action"] * size + outcomes["state"], int(outcomes["action"].max()) + 1
    chances, successors = outcomes["chance"], outcomes["next"]
    totals, rewards = (np.bincount(rows, it, count * size) for it in (chances, chances * outcomes["reward"]))
    model = Matrices(
        sparse.csr_array((chances, (rows, successors)), shape=(count * size, size)),
        np.divide(rewards, totals, out=np.full(len(totals), -np.inf), where=totals != 0)
        .reshape(count, size)
        .T,
        goals=goals,
        initial=initial,
    )
    starts = np.searchsorted(rows, np.arange(count * size + 1))
    ssp = to_ssp(model, source, OutcomeCosts(starts, successors, chances, 0.0 - outcomes["reward"]))
    if not ssp.has_goals and source.discount is None and source.settings.horizon is None:
        raise InputError("no episode of this environment terminates; give a discount or a horizon")
    # As in gymnasium, an episode that is truncated pays nothing for it.
    ssp.has_goals = ssp.has_goals and not ends_at_horizon(source.settings)
    return ssp


def _numbered(items: Any) -> Iterable[tuple[Any, Any]]:
    return items.items() if isinstance(items, Mapping) else enumerate(items)


def _outcomes(table: Any) -> Any:
    """Those that can happen, by action and then by state."""
    listed, place = [], "P"
    try:
        for state, actions in _numbered(table):
            for action, outcomes in _numbered(actions):
                place = f"P[{state!r}][{action!r}]"
                for chance, successor, reward, ends in outcomes:
                    number, start, end = map(operator.index, (action, state, successor))
                    if min(number, start, end) < 0 or max(start, end) >= len(table):
                        raise ValueError(
                            f"states are numbered from 0 to {len(table) - 1}, and actions from 0"
                        )
                    listed.append((number, start, float(chance), end, float(reward), bool(ends)))
        array = np.array([outcome for outcome in listed if outcome[2] != 0], _OUTCOME)
        if not len(array):
            raise ValueError("there is none")
    except (TypeError, ValueError) as error:
        raise InputError(
            f"the environment's {place} must list (probability, successor, reward, terminated): {error}"
        ) from None
    return np.sort(array, order=["action", "state"])


def _goals(outcomes: Any, initial: Any) -> Any:
    """The states that an episode can end in, and can never go on from."""
    from scipy.sparse.csgraph import dijkstra

    size, going_on = len(initial), outcomes[~outcomes["ends"]]
    edges = [going_on[name].astype(np.int32) for name in ("state", "next")]
    graph = sparse.csr_array((np.ones(len(going_on)), edges), shape=(size, size))
    goals = np.zeros(size, bool)
    goals[outcomes["next"][outcomes["ends"]]] = True
    return goals & np.isinf(dijkstra(graph, indices=np.flatnonzero(initial), min_only=True))
