"""Looks whether a goal can be reached from some states."""

from libc.math cimport INFINITY
from libc.stdint cimport uint8_t

from ssplan.containers cimport Array, ints_of
from ssplan.monitor cimport tick
from ssplan.plugins.shared.graph.view cimport Graph, Outcomes, end_choice, first_choice, outcomes_of, view_of
from ssplan.space cimport DEAD_END, GENERATED, SearchSpace
from ssplan.ssp cimport Transitions

import numpy as np

# Beyond what the solver has generated, the search may look at so many outcomes, and at this share of those.
cdef Py_ssize_t LEAST_BUDGET = 2_000
cdef Py_ssize_t SHARE = 32


def may_reach_goal(SearchSpace space not None, states, Py_ssize_t effort=1):
    """True or False if a short search tells whether any of the states can reach a goal, and else None.

    It adds nothing to the search space, so that no counter changes.
    """
    cdef Transitions transitions = Transitions()
    cdef Graph graph = view_of(space)
    cdef Array[int] stack
    cdef Array[uint8_t] seen
    cdef Outcomes outcomes
    cdef Py_ssize_t budget = effort * LEAST_BUDGET + space.choices.size // SHARE
    cdef int state, choice, successor, flags
    # Where a run may not give up, a dead end is only a state that is not sure to reach a goal.
    cdef bint proofs_hold = space.heuristic.admissible and space.context.objective.ending == "give-up"
    cdef bint is_whole = space.context.objective.restriction is None, unknown = False
    sources = np.ascontiguousarray(states, np.int32)
    for state in ints_of(sources)[:len(sources)]:
        stack.push(state)
    while stack.size:
        state = stack.pop()
        seen.resize(max(seen.size, state + 1), False)
        flags = space.flags[state] if state < space.flags.size else 0
        if seen[state] or (proofs_hold and flags & DEAD_END):
            continue
        seen[state] = True
        if is_whole and flags & GENERATED:
            for choice in range(first_choice(&graph, state), end_choice(&graph, state)):
                outcomes = outcomes_of(&graph, choice)
                for successor in outcomes.successors[:outcomes.size]:
                    stack.push(successor)
            tick(space.monitor, 5 + graph.nodes[state].count)
        elif space.ssp.is_goal(state):
            return True
        elif budget < 0:
            unknown = True
        else:
            budget -= 10
            if not (proofs_hold and space.heuristic.estimate(state) == INFINITY):
                transitions.clear()
                space.ssp.expand(state, transitions)
                for successor in transitions.successors.data[:transitions.successors.size]:
                    stack.push(successor)
                budget -= transitions.successors.size
                tick(space.monitor, 200 + 4 * transitions.successors.size)
    return None if unknown else False
