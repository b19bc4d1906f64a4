"""CG-iLAO* as published: Algorithm 2 of Schmalz and Trevizan (2026).

A round expands the fringe of the policy's envelope with only some actions, and sweeps the envelope. A value
that moves puts the constraints that it may have violated into the candidate set Γ. The round ends by checking
those: where an action left out is better than its state's value, it is added, and the value falls.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint8_t

from ssplan.containers cimport Array
from ssplan.monitor cimport tick
from ssplan.plugins.solvers.cg_ilao._base cimport ConstraintGeneration, Oracle
from ssplan.space cimport TERMINAL, Node, SearchSpace, choose, distance, q_value, set_value, successors_of


@cython.final
cdef class CGILAO(ConstraintGeneration):
    cdef _Candidates _candidates

    def __init__(self, SearchSpace space not None, options):
        self._candidates = _Candidates(space, eliminate=options.eliminate)
        self._candidates.tracks_drift = not space.plain if options.drift is None else options.drift
        super().__init__(space, options, self._candidates)

    cpdef bint solve(self, double epsilon) except -1:
        cdef bint had_fringe
        self._candidates.eta = epsilon if self.options.eta is None else self.options.eta
        while True:
            self.space.refresh()
            had_fringe = self._partially_expand_fringes()
            self.sweep_envelope(had_fringe, epsilon)
            self._candidates.fix_violated_constraints(epsilon)
            self.residual = self.oracle.residual
            if not had_fringe and not self.oracle.policy_changed and self.residual <= epsilon:
                return True
            if self.space.pause_due():
                return False

    cdef bint _partially_expand_fringes(self) except -1:
        """Collects the policy's envelope, expanding its fringe on the way. Returns whether there was one."""
        cdef int state
        cdef bint had_fringe = False
        self.envelope.start()
        while (state := self.envelope.next_fringe()) >= 0:
            had_fringe = True
            self.space.generate(state)
            if self.expand_partially(state):
                self.envelope.go_through(state, False)
        return had_fringe

    def revise(self, violations):
        self._candidates.propose_all()

    def counters(self):
        return {"algorithm": "cg-ilao"} | ConstraintGeneration.counters(self)


# What a state has in Γ.
cdef enum:
    RISEN = 1  # its external actions
    BEFORE_A_FALL = 2  # its actions that lead to a fallen state
    FALLEN = 4
    FELL_EARLIER = 8  # fallen, for the round that is being fixed
    LINKED = 16  # listed among its successors' predecessors

cdef struct Link:
    int state
    int next


@cython.final
cdef class _Candidates(Oracle):
    """A value that moves by more than η puts constraints into Γ.

    With `tracks_drift`, a move is measured from the value at which the state last did so, and not from one
    backup to the next, so that many small moves cannot hide a violation.
    """

    cdef double eta
    cdef bint tracks_drift
    cdef Array[double] _drifts
    cdef Array[uint8_t] _marks
    cdef Array[int] _candidates
    cdef Array[int] _fallen
    cdef Array[int] _first_links
    cdef Array[Link] _links

    cdef double back_up(self, int state) except -1:
        cdef SearchSpace space = self.space
        if state >= self._marks.size or not self._marks[state] & LINKED:
            self._link(state)
        if self.eliminator is not None:
            self.eliminator.enabled = self._candidates.size == 0
        cdef double old = space.values[state], new = self.least_q(state)
        if new == INFINITY and space.nodes[state].internal < space.nodes[state].live:
            # Infinite values would keep each other up around a cycle, so they must be true ones.
            space.admit_all(state)
            new = self.least_q(state)
        if new == old:
            return 0
        set_value(space, state, new)
        cdef double move = new - old
        if self.tracks_drift:
            move += self._drifts[state]
            self._drifts[state] = move if -self.eta <= move <= self.eta else 0
        if move > self.eta:
            if space.nodes[state].internal < space.nodes[state].live:
                self._propose(state, RISEN)
        elif move < -self.eta:
            self._propose_predecessors(state)
        return distance(old, new)

    cdef int fix_violated_constraints(self, double epsilon) except -1:
        cdef Array[int] candidates, fallen
        cdef Array[uint8_t] reasons
        cdef Py_ssize_t index
        candidates.swap(self._candidates)
        fallen.swap(self._fallen)
        for index in range(candidates.size):
            reasons.push(self._marks[candidates[index]])
            self._marks[candidates[index]] &= ~(RISEN | BEFORE_A_FALL)
        for index in range(fallen.size):
            self._marks[fallen[index]] ^= FALLEN | FELL_EARLIER
        for index in range(candidates.size):
            if not self.space.flags[candidates[index]] & TERMINAL:
                self._fix(candidates[index], reasons[index], epsilon)
        for index in range(fallen.size):
            self._marks[fallen[index]] &= ~FELL_EARLIER
        return 0

    cdef int propose_all(self) except -1:
        cdef int state
        for state in range(self._marks.size):
            if self._marks[state] & LINKED:
                self._propose(state, RISEN)
        return 0

    cdef int _fix(self, int state, uint8_t reasons, double epsilon) except -1:
        cdef SearchSpace space = self.space
        cdef Node node = space.nodes[state]
        cdef int choice, external = node.first + node.internal
        cdef double q
        for choice in range(node.first if reasons & BEFORE_A_FALL else external, node.first + node.live):
            if not (reasons & RISEN and choice >= external or self._leads_to_a_fall(choice)):
                continue
            q = q_value(space, choice)
            if space.values[state] > q + epsilon:
                self.violations += 1
                self.residual = max(self.residual, space.values[state] - q)
                set_value(space, state, q)
                choose(space, state, choice)
                self._propose_predecessors(state)
        return tick(space.monitor, 2 + node.live)

    cdef inline bint _leads_to_a_fall(self, int choice) noexcept:
        cdef int outcome
        for outcome in range(self.space.choices[choice].size):
            if self._marks[successors_of(self.space, choice)[outcome]] & FELL_EARLIER:
                return True
        return False

    cdef inline int _propose(self, int state, uint8_t reason) except -1:
        if not self._marks[state] & (RISEN | BEFORE_A_FALL):
            self._candidates.push(state)
        self._marks[state] |= reason
        return 0

    cdef int _propose_predecessors(self, int state) except -1:
        if self._marks[state] & FALLEN:
            return 0
        self._marks[state] |= FALLEN
        self._fallen.push(state)
        cdef int link = self._first_links[state]
        while link >= 0:
            self._propose(self._links[link].state, BEFORE_A_FALL)
            link = self._links[link].next
        return 0

    cdef int _link(self, int state) except -1:
        cdef Node node = self.space.nodes[state]
        cdef int choice, outcome, successor, latest
        self._marks.resize(self.space.flags.size, 0)
        self._first_links.resize(self.space.flags.size, -1)
        if self.tracks_drift:
            self._drifts.resize(self.space.flags.size, 0)
        self._marks[state] |= LINKED
        for choice in range(node.first, node.first + node.count):
            for outcome in range(self.space.choices[choice].size):
                successor = successors_of(self.space, choice)[outcome]
                latest = self._first_links[successor]
                if latest < 0 or self._links[latest].state != state:
                    self._first_links[successor] = self._links.size
                    self._links.push(Link(state, latest))
        return 0
