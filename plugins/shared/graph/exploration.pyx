"""Makes a `Table` of any SSP, and finds the states of a table that a policy reaches."""

from libc.stdint cimport uint8_t

from ssplan.containers cimport Array, ints_of
from ssplan.monitor cimport Monitor, tick
from ssplan.plugins.shared.containers.arrays cimport take_doubles, take_ints
from ssplan.ssp cimport SSP, Transitions

import numpy as np

from ssplan.native.table import Table

cdef enum:
    MOST_OUTCOMES = 2_000_000_000


def explore(SSP ssp not None, Monitor monitor not None):
    """The table of all reachable states, and the SSP's number of each. They are listed breadth first."""
    cdef Transitions found = Transitions(), choices = Transitions()
    cdef Array[int] states, places, choice_starts, goals, roots
    cdef Py_ssize_t index, place = 0, start
    starts, chances = (np.asarray(part) for part in ssp.initial_arrays())
    for state in starts[chances > 0].tolist():
        roots.push(_place(state, states, places))
    choices.ends.push(0)
    while place < states.size:
        start = choices.successors.size
        choice_starts.push(choices.actions.size)
        found.clear()
        if ssp.is_goal(states[place]):
            goals.push(place)
        else:
            ssp.expand(states[place], found)
        if start + found.successors.size > MOST_OUTCOMES:
            raise MemoryError("too many outcomes for 32-bit numbers")
        for index in range(found.actions.size):
            choices.actions.push(found.actions[index])
            choices.costs.push(found.costs[index])
            choices.ends.push(start + found.ends[index])
        for index in range(found.successors.size):
            choices.successors.push(_place(found.successors[index], states, places))
            choices.probabilities.push(found.probabilities[index])
        place += 1
        tick(monitor, 30 + 10 * found.successors.size)
    choice_starts.push(choices.actions.size)
    goal_flags = np.zeros(place, bool)
    goal_flags[take_ints(&goals)] = True
    table = Table(
        choice_starts=take_ints(&choice_starts),
        actions=take_ints(&choices.actions),
        costs=take_doubles(&choices.costs),
        outcome_starts=take_ints(&choices.ends),
        successors=take_ints(&choices.successors),
        probabilities=take_doubles(&choices.probabilities),
        goals=goal_flags,
        initial=np.bincount(take_ints(&roots), chances[chances > 0], place),
    )
    return table, take_ints(&states)


cdef inline int _place(int state, Array[int]& states, Array[int]& places) except -1:
    if state >= places.size:
        places.resize(state + 1, -1)
    if places[state] < 0:
        places.data[state] = states.size
        states.push(state)
    return places[state]


def envelope(table, policy, Monitor monitor not None):
    """The states, other than goals, that the policy reaches. It has a choice for each state, or -1."""
    cdef const int* starts = ints_of(table.outcome_starts)
    cdef const int* successors = ints_of(table.successors)
    cdef const int* choices = ints_of(policy)
    is_initial = table.initial > 0
    closed = np.ascontiguousarray(is_initial | table.goals)
    cdef uint8_t* is_closed = <uint8_t*><size_t>closed.ctypes.data
    cdef Array[int] states
    cdef Py_ssize_t place = 0
    cdef int state, choice
    roots = np.flatnonzero(is_initial & ~table.goals).astype(np.int32)
    for state in ints_of(roots)[:len(roots)]:
        states.push(state)
    while place < states.size:
        if (choice := choices[states[place]]) >= 0:
            for state in successors[starts[choice]:starts[choice + 1]]:
                if not is_closed[state]:
                    is_closed[state] = True
                    states.push(state)
        place += 1
        tick(monitor, 3)
    return take_ints(&states)
