# The equations of a Markov chain, and their solution by elimination. See elimination.pyx.

cimport cython

from ssplan.containers cimport Array
from ssplan.monitor cimport Monitor


cdef struct Entry:
    int column
    double probability


# One equation: x = constant + the sum over its entries, none of which is on the diagonal.
cdef struct Row:
    double constant
    double leaving  # the probability that the entries lack
    Py_ssize_t start  # of its entries
    Py_ssize_t end


@cython.final
cdef class Elimination:
    cdef bint underflowed  # the chain is left too rarely for doubles, and the solution is worthless

    cdef Monitor _monitor
    cdef const Row* _rows
    cdef const Entry* _entries
    cdef Array[int] _order  # the rows, as they are eliminated
    cdef Array[int] _ranks  # by row: its place in `_order`
    cdef Array[Row] _reduced_rows  # by rank, each in terms of later ranks
    cdef Array[Entry] _reduced_entries
    cdef Array[double] _dense  # by rank: the row that is being reduced
    cdef Array[int] _earlier  # a heap of its negated ranks that are still to be substituted

    cdef int start(self, const Row* rows, const Entry* entries, int size, bint dissect) except -1 nogil
    cdef bint resume(self, Py_ssize_t budget, double* solution) except -1 nogil
