"""CG-iLAO*'s separation oracles, which find the actions that the partial SSP turns out to need."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint8_t

from ssplan.containers cimport Array
from ssplan.monitor cimport tick
from ssplan.plugins.solvers._refinement cimport refined_q
from ssplan.space cimport (
    TERMINAL, Node, SearchSpace, choose_greedily, distance, is_beaten, q_value, successors_of,
)


cdef class Oracle(Backups):
    """Backups that watch the constraints V(s) <= Q(s, a) of the actions left out."""

    cdef int fix_violated_constraints(self, double epsilon) except -1:
        """Ends a round. What it changes goes into `residual`."""
        return 0

    cdef int forget(self) except -1:
        """Called when values were changed from outside."""
        return 0


@cython.final
cdef class MarginOracle(Oracle):
    """Repairs a constraint in the backup that would violate it, so that Γ is always empty.

    Values then stay lower bounds and only rise. So the least external Q-value of a state, once computed,
    stays a floor under all of them, and they need no second look until the value has drifted up to it.
    """

    cdef Array[double] _floors

    cdef double back_up(self, int state) except -1:
        cdef SearchSpace space = self.space
        cdef double old = space.values[state]
        cdef double least = choose_greedily(space, state) if self.eliminator is None else self.least_q(state)
        if least <= old:
            return 0
        if state >= self._floors.size:
            self._floors.resize(space.flags.size, 0)
        if is_beaten(space, least, max(old, self._floors[state])):
            least = self._separate(state, least)
        space.values[state] = max(old, min(least, self._floors[state]))
        return distance(old, space.values[state])

    cdef double _separate(self, int state, double least) except -1:
        """Admits the best external choice if it beats `least`, renews the floor, and returns the lesser."""
        cdef SearchSpace space = self.space
        cdef Node node = space.nodes[state]
        cdef int choice, best = -1
        cdef double q, lowest = INFINITY, second = INFINITY
        for choice in range(node.first + node.internal, node.first + node.live):
            q = q_value(space, choice)
            if space.lazy and q < lowest and is_beaten(space, least, q):
                q = refined_q(space, choice, q, min(least, lowest))
            if q < lowest:
                lowest, second, best = q, lowest, choice
            elif q < second:
                second = q
        tick(space.monitor, node.live - node.internal)
        if not is_beaten(space, least, lowest):
            self._floors[state] = lowest
            return least
        self.violations += 1
        self.policy_changed = True
        space.nodes[state].policy = space.admit(state, best)
        self._floors[state] = second
        return lowest

    cdef int forget(self) except -1:
        self._floors.clear()
        return 0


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
cdef class CandidateOracle(Oracle):
    """The paper's oracle: a value that moves by more than η puts constraints into the candidate set Γ.

    With `track_drift`, a move is measured from the value at which the state last did so, and not from one
    backup to the next, so that many small moves cannot hide a violation.
    """

    cdef object _fixed_eta
    cdef double _eta
    cdef bint _track_drift
    cdef Array[double] _drifts
    cdef Array[uint8_t] _marks
    cdef Array[int] _candidates
    cdef Array[int] _fallen
    cdef Array[int] _first_links
    cdef Array[Link] _links

    def __init__(self, SearchSpace space not None, bint eliminate, eta, bint track_drift):
        super().__init__(space, eliminate)
        self.monotone, self._fixed_eta, self._track_drift = False, eta, track_drift

    cdef int tolerate(self, double epsilon) except -1:
        self._eta = epsilon if self._fixed_eta is None else self._fixed_eta
        return 0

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
        space.values[state] = new
        cdef double move = new - old
        if self._track_drift:
            move += self._drifts[state]
            self._drifts[state] = move if -self._eta <= move <= self._eta else 0
        if move > self._eta:
            if space.nodes[state].internal < space.nodes[state].live:
                self._propose(state, RISEN)
        elif move < -self._eta:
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

    cdef int forget(self) except -1:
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
                space.values[state] = q
                space.nodes[state].policy = space.admit(state, choice)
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
        if self._track_drift:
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
