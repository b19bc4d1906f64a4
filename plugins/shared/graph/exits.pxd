# Ways out of a set of states.

cimport cython

from ssplan.containers cimport Array
from ssplan.plugins.shared.graph.components cimport Span
from ssplan.space cimport SearchSpace


# A choice, with the place of its state in the set.
cdef struct Move:
    int place
    int choice


@cython.final
cdef class ExitFinder:
    cdef SearchSpace space
    cdef Array[int] ways_out  # by place: a choice or GIVE_UP, or UNDECIDED in a dead end

    cdef Span _span
    cdef Array[int] _places
    cdef Array[int] _starts
    cdef Array[Move] _arrivals
    cdef Array[Move] _kept
    cdef Array[Move] _greedy
    cdef Array[Move] _others

    cdef int find(self, Span span) except -1
