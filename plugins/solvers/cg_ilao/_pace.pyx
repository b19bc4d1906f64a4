"""Balances a round's work between walking the envelope and expanding it.

As published, a round adds one layer to the fringe. Where the envelope is large and its fringe small, nearly
all time then goes into walking the same states again. The solver is then *hurried*: it backs states up on the
way down as well, and dives on through the fringe for as long as values rise little, spending on that about
what the walk costs. Work is counted, not timed, so runs repeat.
"""

cimport cython

from ssplan.monitor cimport work_done

# The share by which a state's value may rise in its expansion without ending a dive.
cdef double LEAST_TOLERANCE = 1e-3
cdef double STEP = 1.2


@cython.final
cdef class Pace:
    def __init__(self, Monitor monitor not None):
        self._monitor, self._round_started = monitor, work_done(monitor)

    cdef void start_round(self) noexcept:
        cdef Py_ssize_t now = work_done(self._monitor)
        self._allowance = now - self._round_started - self._expanding
        if self._expanding < self._allowance:
            self._tolerance = min(max(self._tolerance * STEP, LEAST_TOLERANCE), 1)
        else:
            self._tolerance /= STEP
        self.hurried = self._tolerance >= LEAST_TOLERANCE
        self._round_started, self._expanding = now, 0

    cdef void book_expansion(self, Py_ssize_t started) noexcept:
        self._expanding += work_done(self._monitor) - started

    cdef bint may_dive(self, double rise, double value) noexcept:
        return rise <= self._tolerance * value and self._expanding < 2 * self._allowance
