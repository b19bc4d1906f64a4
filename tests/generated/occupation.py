"""Constrained problems on a graph, by the occupation-measure LP. It shares no code with the planner.

An *amount* is an array with a number for each of the graph's choices. In `costs`, infinity forbids a choice.
"""

import numpy as np
import scipy.sparse as sp
from generated.reference import solve_chain
from scipy.optimize import linprog
from scipy.sparse.csgraph import dijkstra


def _owning(graph):
    count = len(graph.owners)
    return sp.csr_array((np.ones(count), (graph.owners, np.arange(count))), shape=(graph.size, count))


def dead_ends(graph):
    if not graph.goals.any():
        return ~graph.goals
    backward = (_owning(graph) @ graph.outcomes).T
    return np.isinf(dijkstra(backward, indices=np.flatnonzero(graph.goals), unweighted=True, min_only=True))


def failures(graph):
    """The amount whose total is the chance of not reaching a goal."""
    return graph.with_stops(0, 1)


def costs_under_risk(graph):
    """A run ends for free in the first dead end, and nowhere else."""
    dead = dead_ends(graph)
    return graph.with_stops(np.where(dead[graph.owners], np.inf, graph.costs), np.where(dead, 0, np.inf))


def least(graph, costs, limits=(), discount=1):
    """The least total of the costs within the limits, which are pairs of an amount and a figure.

    It is infinite if no policy keeps them, and None if HiGHS cannot tell.
    """
    usable = np.isfinite(costs)
    for amount, figure in limits:
        usable &= (amount == 0) | (figure > 0)
    if not usable.any():
        return np.inf
    rows = [amount[usable] / figure for amount, figure in limits if figure > 0]
    found = linprog(
        costs[usable],
        A_ub=np.array(rows) if rows else None,
        b_ub=np.ones(len(rows)) if rows else None,
        A_eq=(_owning(graph) - discount * graph.outcomes.T).tocsc()[:, usable],
        b_eq=graph.initial,
        options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10, "time_limit": 5},
    )
    return {0: found.fun, 2: np.inf}.get(found.status)


def totals(graph, chances_in, amounts, discount=1):
    """What a policy is expected to use of each amount. `chances_in(state)` maps actions to their chances."""
    states, entries = np.flatnonzero(graph.initial).tolist(), []
    seen, starts, successors = set(states), graph.outcomes.indptr, graph.outcomes.indices
    for row, state in enumerate(states):
        choices = {graph.actions[choice]: choice for choice in graph.choices_of(state)}
        chances = {-1: 1} if graph.goals[state] else chances_in(state)
        assert abs(sum(chances.values()) - 1) < 1e-12
        for action, chance in chances.items():
            entries.append((chance, row, choice := choices[action]))
            fresh = set(successors[starts[choice] : starts[choice + 1]].tolist()) - seen
            seen |= fresh
            states += fresh
    chances, rows, columns = zip(*entries, strict=True)
    policy = sp.csr_array((chances, (rows, columns)), shape=(len(states), len(graph.owners)))
    moving = (discount * policy @ graph.outcomes)[:, states]
    moving = (sp.triu(moving, 1) + sp.tril(moving, -1)).tocsr()
    ending = policy @ np.where(graph.actions < 0, 1, 1 - discount)
    repeats = 1 / (ending + moving.sum(axis=1))
    steps = policy @ np.transpose(amounts)
    assert np.isfinite(steps).all(), "the policy does what it may not"
    values = solve_chain(sp.diags_array(repeats) @ moving, ending * repeats, steps * repeats[:, None])
    return graph.initial[states] @ values
