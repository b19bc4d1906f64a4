"""Evaluates the policy of a search space, one strongly connected component at a time."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint8_t

from ssplan.containers cimport doubles_of, ints_of
from ssplan.plugins.shared.graph.chain cimport Chain
from ssplan.plugins.shared.graph.components cimport POLICY, Components, component
from ssplan.space cimport GOAL, TERMINAL, UNDECIDED, at_roots, successors_of

import numpy as np

cdef double PRECISION = 1e-11
# An estimate may lie this far above a cost, relative to it, before that is taken for a fault.
cdef double SLACK = 1e-9


@cython.final
cdef class Evaluation:
    """`value` is the expected cost, and infinite if the policy can loop forever from `looping_state`.

    If it reaches `undecided_state`, where it has no choice, nothing else is known. -1 stands for no state.
    """

    def rules(self):
        """Arrays of the non-goal states that the policy reaches, of its actions there, and of its costs."""
        cdef Py_ssize_t index, size = self._states.size
        states, actions, costs = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size)
        cdef int* states_data = ints_of(states)
        cdef int* actions_data = ints_of(actions)
        cdef double* costs_data = doubles_of(costs)
        cdef int state, choice
        for index in range(size):
            state = self._states[index]
            choice = self._space.nodes[state].policy
            states_data[index], costs_data[index] = state, self._costs[state]
            actions_data[index] = self._space.choices[choice].action if choice >= 0 else -1
        return states, actions, costs

    def overestimate(self):
        """`(state, estimate, cost)` for a state in which the heuristic exceeds the policy's cost, or None."""
        cdef Py_ssize_t index
        cdef int state
        for index in range(self._states.size):
            state = self._states[index]
            if self._space.estimates[state] > self._costs[state] + SLACK * (1 + self._costs[state]):
                return state, self._space.estimates[state], self._costs[state]
        return None


def evaluate_policy(SearchSpace space not None):
    cdef Evaluation evaluation = Evaluation()
    cdef Components envelope = Components(space, POLICY)
    evaluation._space, evaluation.value, evaluation.looping_state = space, INFINITY, -1
    envelope.start()
    evaluation.undecided_state = envelope.next_fringe()
    cdef Py_ssize_t index
    for index in range(envelope.states.size):
        if space.nodes[envelope.states[index]].policy == UNDECIDED:
            evaluation.undecided_state = envelope.states[index]
    if evaluation.undecided_state >= 0:
        return evaluation

    cdef bint gives_up = _list_states(evaluation, envelope)
    cdef Array[double] chances
    evaluation._costs.resize(space.flags.size, 0)
    for index in range(space.flags.size):
        evaluation._costs[index] = space.values[index]  # exact in terminal states, and else a good guess
    cdef Chain chain = Chain(space, 1, space.give_up_cost)
    evaluation.looping_state = _solve(chain, envelope, evaluation._costs.data)
    evaluation.value = at_roots(space, evaluation._costs.data)
    evaluation.goal_probability = 1
    if gives_up or evaluation.looping_state >= 0:
        chances.resize(space.flags.size, 0)
        for index in range(space.flags.size):
            chances[index] = space.flags[index] & GOAL != 0
        _solve(Chain(space, 0, 0, 0), envelope, chances.data)
        evaluation.goal_probability = min(at_roots(space, chances.data), 1)
    return evaluation


cdef int _solve(Chain chain, Components envelope, double* values) except -2:
    """Returns a state of a component that is never left, or -1."""
    cdef Py_ssize_t index
    cdef int trapped = -1
    chain.precision = PRECISION
    for index in range(envelope.ends.size):
        if not chain.solve(component(envelope, index), values):
            trapped = component(envelope, index).states[0]
    return trapped


cdef bint _list_states(Evaluation evaluation, Components envelope) except -1:
    """Lists the initial states first. Returns whether the policy gives up anywhere."""
    cdef SearchSpace space = evaluation._space
    cdef Array[uint8_t] listed
    cdef Py_ssize_t index
    cdef int state, choice, outcome
    cdef bint gives_up = False
    listed.assign(space.flags.size, 0)
    for index in range(space.roots.size):
        _list(evaluation, listed.data, space.roots[index])
    for index in reversed(range(envelope.states.size)):
        choice = space.nodes[envelope.states[index]].policy
        for outcome in range(space.choices[choice].size if choice >= 0 else 0):
            _list(evaluation, listed.data, successors_of(space, choice)[outcome])
    for index in range(evaluation._states.size):
        state = evaluation._states[index]
        gives_up = gives_up or space.flags[state] & TERMINAL or space.nodes[state].policy < 0
    return gives_up


cdef inline int _list(Evaluation evaluation, uint8_t* listed, int state) except -1:
    if not listed[state] and not evaluation._space.flags[state] & GOAL:
        listed[state] = True
        evaluation._states.push(state)
    return 0
