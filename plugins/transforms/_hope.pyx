"""Looks whether a goal can be reached from the states in which a policy gives up."""

from libc.math cimport INFINITY
from libc.stdint cimport uint8_t

from ssplan.containers cimport Array, ints_of
from ssplan.monitor cimport tick
from ssplan.space cimport DEAD_END, SearchSpace
from ssplan.ssp cimport Transitions

# The search may look at this many outcomes, and at a share of those that the solver has seen.
cdef Py_ssize_t LEAST_BUDGET = 2_000
cdef Py_ssize_t SHARE = 32


def may_reach_goal(SearchSpace space not None, states):
    """True or False if a short search tells whether any of the states can reach a goal, and else None.

    It goes around the search space, so that no counter changes.
    """
    cdef Transitions transitions = Transitions()
    cdef Array[int] stack
    cdef Array[uint8_t] seen
    cdef const int* sources = ints_of(states)
    cdef Py_ssize_t index, budget = LEAST_BUDGET + space.choices.size // SHARE
    cdef int state
    for index in range(len(states)):
        stack.push(sources[index])
    while stack.size:
        state = stack.pop()
        seen.resize(max(seen.size, state + 1), False)
        if seen[state] or (state < space.flags.size and space.flags[state] & DEAD_END):
            continue
        seen[state] = True
        if space.ssp.is_goal(state):
            return True
        if budget < 0:
            return None
        budget -= 10
        if space.heuristic.admissible and space.heuristic.estimate(state) == INFINITY:
            continue
        transitions.clear()
        space.ssp.expand(state, transitions)
        for index in range(transitions.successors.size):
            stack.push(transitions.successors[index])
        budget -= transitions.successors.size
        tick(space.monitor, 200 + 4 * transitions.successors.size)
    return False
