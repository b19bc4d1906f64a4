# Balances a round's work between walking the envelope and expanding it.

cimport cython

from ssplan.monitor cimport Monitor


@cython.final
cdef class Pace:
    cdef bint hurried  # whether this round dives
    cdef Monitor _monitor
    cdef double _tolerance  # the share by which a value may rise without ending a dive
    cdef Py_ssize_t _round_started  # this and the next two are amounts of work
    cdef Py_ssize_t _expanding  # spent on that in this round
    cdef Py_ssize_t _allowance  # spent on all else in the last

    cdef void start_round(self) noexcept
    cdef void book_expansion(self, Py_ssize_t started) noexcept
    cdef bint may_dive(self, double rise, double value) noexcept
