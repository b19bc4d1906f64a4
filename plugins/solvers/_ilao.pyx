"""iLAO* (Hansen and Zilberstein, 2001), the paper's Algorithm 1."""

from ssplan.monitor cimport tick
from ssplan.plugins.shared.graph.components cimport all_states, is_excluded
from ssplan.plugins.shared.graph.view cimport States
from ssplan.plugins.shared.search.backups cimport Backups
from ssplan.plugins.shared.search.envelope cimport Envelope
from ssplan.solver cimport Solver
from ssplan.space cimport TERMINAL, SearchSpace, choose_greedily

from ssplan.plugins.solvers._accelerations import is_on, simplify


cdef class ILAO(Solver):
    cdef Envelope _envelope
    cdef Backups _backups
    cdef bint _labels

    def __init__(self, SearchSpace space not None, options):
        super().__init__(space, options)
        simplify(space, options)
        self._envelope, self._labels = Envelope(space), is_on(space, options.labels)
        self._backups = Backups(space, monotone=is_on(space, options.monotone), eliminate=options.eliminate)
        self.keeps_lower_bound = True

    cpdef bint solve(self, double epsilon) except -1:
        cdef bint had_fringe
        if is_on(self.space, self.options.sticky):
            self.space.tolerate_ties(epsilon)
        while True:
            self.space.refresh()
            had_fringe = self._expand_fringes()
            self._improve_policy(had_fringe, epsilon)
            if not had_fringe and not self._backups.policy_changed and self.residual <= epsilon:
                return True
            if self.space.pause_due():
                return False

    cdef bint _expand_fringes(self) except -1:
        """Collects the policy's envelope. Unlike CG-iLAO*, it stops at a state that it expands."""
        cdef int state
        cdef bint had_fringe = False
        self._envelope.start()
        while (state := self._envelope.next_fringe()) >= 0:
            had_fringe = True
            self.space.admit_all(state)
            self._envelope.append(state)
        return had_fringe

    cdef int _improve_policy(self, bint had_fringe, double epsilon) except -1:
        cdef Backups backups = self._backups
        backups.policy_changed = False
        while True:
            backups.residual = 0
            if self._labels:
                backups.sweep_and_label(self._envelope, epsilon)
            else:
                backups.sweep(all_states(self._envelope))
            self._make_policy_greedy(all_states(self._envelope))
            self.residual = backups.residual
            if had_fringe or backups.policy_changed or self.residual <= epsilon or self.space.pause_due():
                return 0
            if self._labels:
                return 0  # the states that were solved have left the envelope

    cdef int _make_policy_greedy(self, States span) except -1:
        """The other difference from CG-iLAO*: the policy follows the values that a whole sweep leaves."""
        cdef int index, state, choice
        for index in range(span.size):
            state = span.states[index]
            if not (is_excluded(self._envelope, state) or self.space.flags[state] & TERMINAL):
                choice = self.space.nodes[state].policy
                choose_greedily(self.space, state)
                self._backups.policy_changed |= self.space.nodes[state].policy != choice
                tick(self.space.monitor, 2 + self.space.nodes[state].internal)
        return 0

    def revise(self, violations):
        self._envelope.include_all()

    def counters(self):
        return self._backups.counters()
