"""Bellman backups over the partial SSP, and the sweeps that iLAO* and CG-iLAO* make of them."""

from ssplan.containers cimport Array
from ssplan.monitor cimport tick
from ssplan.plugins.shared.graph.components cimport all_states, component
from ssplan.plugins.shared.search.prefetch cimport CACHED_STATES, prefetch_ahead
from ssplan.space cimport TERMINAL, choose_greedily, distance, set_value

cdef int MOST_SWEEPS_AFTER_A_CHANGE = 8


def sweep(SearchSpace space not None, states):
    """Backs up the states in order, but for the fringe. Returns the residual, and if the policy changed."""
    cdef Backups backups = Backups(space)
    cdef Array[int] expanded
    for state in states:
        if not space.is_fringe(state):
            expanded.push(state)
    backups.sweep(States(expanded.data, expanded.size))
    return backups.residual, backups.policy_changed


cdef inline int _policy_action(SearchSpace space, int state) noexcept:
    cdef int choice = space.nodes[state].policy
    return choice if choice < 0 else space.choices[choice].action


cdef class Backups:
    def __init__(self, SearchSpace space not None, *, bint monotone=False, bint eliminate=False):
        self.space, self.monotone = space, monotone
        self.eliminator = Eliminator(space) if eliminate else None

    def counters(self):
        return {} if self.eliminator is None else {"eliminated_actions": self.eliminator.eliminated}

    cdef double back_up(self, int state) except -1:
        """Returns how far the state's value moved."""
        cdef double old = self.space.values[state], new = self.least_q(state)
        set_value(self.space, state, max(old, new) if self.monotone else new)
        return distance(old, self.space.values[state])

    cdef double least_q(self, int state) except -1:
        """Makes the state's policy greedy among its internal choices."""
        if self.eliminator is None:
            return choose_greedily(self.space, state)
        # The new choice may take over the number of the old one, which the sweep would not notice.
        cdef int before = _policy_action(self.space, state)
        cdef double least = self.eliminator.choose_greedily(state)
        self.policy_changed |= _policy_action(self.space, state) != before
        return least

    cdef int sweep(self, States span) except -1:
        return self._sweep(span, span.size if span.size > CACHED_STATES // 4 else 0)

    cdef int _sweep(self, States span, Py_ssize_t foreseen) except -1:
        """`foreseen` states, from the span's first on, are worth fetching ahead."""
        cdef int index, state, choice
        for index in range(span.size):
            prefetch_ahead(self.space, span.states + index, foreseen - index)
            state = span.states[index]
            choice = self.space.nodes[state].policy
            if not self.space.flags[state] & TERMINAL:
                self.residual = max(self.residual, self.back_up(state))
            # A choice that moves to another number counts as a change, which costs one more round at most.
            self.policy_changed |= self.space.nodes[state].policy != choice
            tick(self.space.monitor, 4 + self.space.nodes[state].internal)
        return 0

    cdef int sweep_and_label(self, Envelope envelope, double epsilon) except -1:
        """Sweeps component by component. One that leads only to solved states is swept until it is solved
        too, as in HDP (Bonet and Geffner, 2003), and later searches pass it by.
        """
        cdef double residual = 0
        cdef bint alone, changed = False
        cdef Py_ssize_t index
        cdef States span = all_states(envelope)
        cdef const int* end = span.states + span.size if span.size > CACHED_STATES // 4 else NULL
        for index in range(envelope.ends.size):
            span = component(envelope, index)
            self.residual, self.policy_changed = 0, False
            self._sweep(span, end - span.states if end else 0)
            alone = span.size == 1 and not self.space.keeps_self_loops
            if envelope.is_closed(span) and (alone or self._converge(span, epsilon)):
                envelope.exclude(span)
            residual, changed = max(residual, self.residual), changed or self.policy_changed
        self.residual, self.policy_changed = residual, changed
        return 0

    cdef bint _converge(self, States span, double epsilon) except -1:
        """Sweeps on. Returns whether the component converged under one policy, so that it still is one."""
        # A large component has some change in nearly every sweep, and is expensive to find again.
        cdef int grace = MOST_SWEEPS_AFTER_A_CHANGE if span.size > CACHED_STATES // 4 else 0
        while self.residual > epsilon and not self.space.pause_due():
            grace -= self.policy_changed
            if grace < 0:
                break
            self.residual = 0
            self.sweep(span)
        return self.residual <= epsilon and not self.policy_changed
