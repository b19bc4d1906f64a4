"""Focused topological value iteration (Dai, Mausam and Weld, ICAPS 2009)."""

from ssplan.plugins.shared.graph.components cimport all_states
from ssplan.plugins.shared.search.envelope cimport Envelope
from ssplan.plugins.shared.search.backups cimport Backups
from ssplan.plugins.solvers._value_iteration cimport TVI
from ssplan.space cimport SearchSpace, choose_greedily


cdef class FTVI(TVI):
    """A greedy search eliminates actions, which breaks up components. Then TVI solves what is left."""

    cdef Envelope _envelope
    cdef Backups _eliminating
    cdef bint _searching
    cdef int _searches
    cdef double _value_before_batch

    def __init__(self, SearchSpace space not None, options):
        super().__init__(space, options)
        self._envelope = Envelope(space)
        self._eliminating = Backups(space, monotone=self.backups.monotone, eliminate=True)
        self._searching = True
        self._value_before_batch = space.initial_value()

    cpdef bint solve(self, double epsilon) except -1:
        while self._searching:
            if self._search(epsilon):
                return True
            self._searches += 1
            if self._searches % self.options.batch == 0:
                value = self.space.initial_value()
                self._searching = value > self._value_before_batch * (1 + self.options.progress)
                self._value_before_batch = value
            if self.space.pause_due():
                return False
        return TVI.solve(self, epsilon)

    cdef bint _search(self, double epsilon) except -1:
        """Follows the greedy policy to its ends and backs up both bounds. Returns whether it converged."""
        cdef int state
        cdef bint had_fringe = False
        self._envelope.start()
        while (state := self._envelope.next_fringe()) >= 0:
            had_fringe = True
            self.space.admit_all(state)
            choose_greedily(self.space, state)
            self._envelope.go_through(state, True)
        self._eliminating.residual, self._eliminating.policy_changed = 0, False
        self._eliminating.sweep(all_states(self._envelope))
        self.residual = self._eliminating.residual
        return not had_fringe and not self._eliminating.policy_changed and self.residual <= epsilon

    def counters(self):
        return self._eliminating.counters()
