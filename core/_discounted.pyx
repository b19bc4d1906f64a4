"""A discounted MDP as an SSP: each step ends the run with probability 1 - discount (Bertsekas, 1995)."""

from ssplan.ssp cimport SSP, Transitions

import numpy as np

cdef enum:
    END = 0
    REST = 2147483647  # the only action of a state in which the model's own run is over


cdef class Discounted(SSP):
    """State `s` of `inner` is `s + 1` here, and 0 is the end.

    The model's goals, and its states without actions, earn nothing for ever. They pay the shift of the
    costs all the same, or reaching them would look better than it is.
    """

    cdef readonly SSP inner
    cdef readonly double discount
    cdef double _resting_cost
    cdef Transitions _buffer

    def __init__(self, SSP inner not None, double discount):
        self.inner, self.discount = inner, discount
        self._resting_cost = inner.cost_shift / (1 - discount)
        self.value_offset = -self._resting_cost
        self._buffer = Transitions()

    @property
    def maximises(self):
        return self.inner.maximises

    cpdef list initial_distribution(self):
        return [(state + 1, probability) for state, probability in self.inner.initial_distribution()]

    def initial_arrays(self):
        states, probabilities = self.inner.initial_arrays()
        return np.add(states, 1), probabilities

    cpdef bint is_goal(self, int state) except -1:
        return state == END or (self._resting_cost == 0 and self.inner.is_goal(state - 1))

    cpdef int expand(self, int state, Transitions transitions) except -1:
        cdef Py_ssize_t index, outcome, start = 0
        cdef double probability
        cdef Transitions inner = self._buffer
        inner.clear()
        if not self.inner.is_goal(state - 1):
            self.inner.expand(state - 1, inner)
        if inner.actions.size == 0:
            transitions.add_action(REST, self._resting_cost)
            return transitions.add_outcome(END, 1)
        for index in range(inner.actions.size):
            transitions.add_action(inner.actions[index], inner.costs[index])
            for outcome in range(start, inner.ends[index]):
                probability = self.discount * inner.probabilities[outcome]
                transitions.add_outcome(inner.successors[outcome] + 1, probability)
            transitions.add_outcome(END, 1 - self.discount)
            start = inner.ends[index]
        return 0

    def state_label(self, int state):
        return None if state == END else self.inner.state_label(state - 1)

    def action_label(self, int action):
        return None if action == REST else self.inner.action_label(action)

    def describe(self, int state):
        return "the end of the run" if state == END else self.inner.describe(state - 1)

    def inner_rules(self, states, actions):
        """Which of these rules are not about the model's goals, and those in the model's numbers."""
        kept = actions != REST
        for index in np.flatnonzero(~kept):
            kept[index] = not self.inner.is_goal(states[index] - 1)
        return kept, states[kept] - 1, np.where(actions == REST, -1, actions)[kept]
