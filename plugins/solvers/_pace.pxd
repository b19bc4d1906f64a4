# Balances a round's work between walking the envelope and expanding it.

cimport cython

from ssplan.monitor cimport Monitor


@cython.final
cdef class Pace:
    cdef bint hurried
    cdef Monitor _monitor
    cdef double _tolerance
    cdef Py_ssize_t _round_started
    cdef Py_ssize_t _expanding
    cdef Py_ssize_t _allowance

    cdef void start_round(self) noexcept
    cdef void book_expansion(self, Py_ssize_t started) noexcept
    cdef bint may_dive(self, double rise, double value) noexcept
