"""Labeled RTDP (Bonet and Geffner, ICAPS 2003)."""

from libc.stdint cimport int64_t, uint8_t, uint64_t

from ssplan.containers cimport Array
from ssplan.monitor cimport tick
from ssplan.plugins.shared.search.sampling cimport sample_successor
from ssplan.plugins.shared.search.backups cimport Backups
from ssplan.solver cimport Solver
from ssplan.space cimport GIVE_UP, INTERNAL, TERMINAL, SearchSpace, distance, successors_of

from ssplan.plugins.solvers._accelerations import is_on, simplify

cdef enum:
    SOLVED = 1
    LISTED = 2

# A trial that changes no value for this many steps is circling, as it may forever where steps are free.
cdef int MOST_IDLE_STEPS = 1000


cdef class LRTDP(Solver):
    cdef Backups _backups
    cdef uint64_t _generator
    cdef Array[uint8_t] _labels
    cdef Array[int] _visited
    cdef Array[int] _open
    cdef Array[int] _closed
    cdef int64_t _trials

    def __init__(self, SearchSpace space not None, options):
        super().__init__(space, options)
        simplify(space, options)
        self._backups = Backups(space, monotone=is_on(space, options.monotone))
        self._generator = space.context.settings.seed % 2**64
        self.keeps_lower_bound = True

    cpdef bint solve(self, double epsilon) except -1:
        cdef Py_ssize_t index
        if is_on(self.space, self.options.sticky):
            self.space.tolerate_ties(epsilon)
        self._labels.resize(self.space.flags.size, 0)
        for index in range(self.space.roots.size):
            while not self._is_solved(self.space.roots[index]):
                if self.space.pause_due():
                    return False
                self.space.refresh()
                self._trial(self.space.roots[index], epsilon)
        return True

    cdef int _trial(self, int state, double epsilon) except -1:
        cdef int idle_steps = 0
        self._trials += 1
        self._visited.clear()
        while not self._is_solved(state) and idle_steps < MOST_IDLE_STEPS:
            self._visited.push(state)
            self._visit(state)
            idle_steps = idle_steps + 1 if self._backups.back_up(state) <= epsilon else 0
            if self.space.nodes[state].policy == GIVE_UP or self.space.pause_due():
                break
            state = sample_successor(self.space, self.space.nodes[state].policy, &self._generator)
        while self._visited.size and self._check_solved(self._visited.pop(), epsilon):
            pass
        return 0

    cdef bint _check_solved(self, int state, double epsilon) except -1:
        """Labels the greedy envelope of the state if all of it is ε-consistent, and else backs it up."""
        cdef bint consistent = True
        cdef int outcome, choice
        cdef double residual
        self._list(state)
        while self._open.size:
            state = self._open.pop()
            self._closed.push(state)
            self._visit(state)
            residual = self._residual_of(state)
            if residual > epsilon:
                consistent, self.residual = False, residual
                continue
            choice = self.space.nodes[state].policy
            for outcome in range(0 if choice == GIVE_UP else self.space.choices[choice].size):
                self._list(successors_of(self.space, choice)[outcome])
        while self._closed.size:
            state = self._closed.pop()
            self._labels[state] = SOLVED if consistent else 0
            if not consistent:
                self._visit(state)
                self._backups.back_up(state)
        return consistent

    cdef inline double _residual_of(self, int state) except -1:
        cdef double least = self._backups.least_q(state), value = self.space.values[state]
        return distance(value, max(least, value) if self._backups.monotone else least)

    cdef inline int _visit(self, int state) except -1:
        if not self.space.flags[state] & INTERNAL or (
            self.space.nodes[state].internal < self.space.nodes[state].live
        ):
            self.space.admit_all(state)
            self._labels.resize(self.space.flags.size, 0)
        return tick(self.space.monitor, 3 + self.space.nodes[state].internal)

    cdef inline int _list(self, int state) except -1:
        if not self._labels[state] and not self.space.flags[state] & TERMINAL:
            self._labels[state] = LISTED
            self._open.push(state)
        return 0

    cdef inline bint _is_solved(self, int state) noexcept:
        return self._labels[state] == SOLVED or self.space.flags[state] & TERMINAL

    def revise(self, violations):
        self._labels.clear()

    def counters(self):
        return {"trials": self._trials}
