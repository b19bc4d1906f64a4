"""The SSP of checked matrices."""

from ssplan.containers cimport doubles_of, ints_of
from ssplan.ssp cimport SSP, Transitions

from functools import partial
from types import SimpleNamespace

import numpy as np


cdef class MatrixSSP(SSP):
    """`stack` has a row for each action and state. `costs` is (S, A), and negative for an unused action."""

    cdef readonly object goals
    cdef readonly double cost_shift
    cdef readonly bint maximises
    cdef object _initial
    cdef list _kept
    cdef Py_ssize_t _size, _action_count
    cdef const int* _is_goal
    cdef const int* _starts
    cdef const int* _successors
    cdef const double* _probabilities
    cdef const double* _costs

    def __init__(self, stack, costs, goals, initial, *, double cost_shift, bint maximises):
        self.goals, self._initial, self.cost_shift, self.maximises = goals, initial, cost_shift, maximises
        self._size, self._action_count = costs.shape
        self._kept = []
        self._is_goal = ints_of(self._keep(goals, np.int32))
        self._starts = ints_of(self._keep(stack.indptr, np.int32))
        self._successors = ints_of(self._keep(stack.indices, np.int32))
        self._probabilities = doubles_of(self._keep(stack.data, np.float64))
        self._costs = doubles_of(self._keep(costs, np.float64))

    def __reduce__(self):
        _, starts, successors, probabilities, costs = self._kept
        stack = SimpleNamespace(indptr=starts, indices=successors, data=probabilities)
        create = partial(MatrixSSP, cost_shift=self.cost_shift, maximises=self.maximises)
        return create, (stack, costs, self.goals, self._initial)

    cpdef list initial_distribution(self):
        states, probabilities = self.initial_arrays()
        return list(zip(states.tolist(), probabilities.tolist()))

    def initial_arrays(self):
        states = np.flatnonzero(self._initial)
        return states, self._initial[states]

    cpdef bint is_goal(self, int state) except -1:
        if not 0 <= state < self._size:
            raise IndexError(f"there is no state {state}")
        return self._is_goal[state]

    cpdef int expand(self, int state, Transitions transitions) except -1:
        cdef Py_ssize_t action, entry, row
        if self.is_goal(state):
            return 0
        for action in range(self._action_count):
            if self._costs[state * self._action_count + action] >= 0:
                transitions.add_action(action, self._costs[state * self._action_count + action])
                row = action * self._size + state
                for entry in range(self._starts[row], self._starts[row + 1]):
                    transitions.add_outcome(self._successors[entry], self._probabilities[entry])
        return 0

    def _keep(self, array, dtype):
        self._kept.append(np.ascontiguousarray(array, dtype))
        return self._kept[-1]
