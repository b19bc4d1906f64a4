# Action elimination.

cimport cython
from libc.stdint cimport int64_t

from ssplan.containers cimport Array
from ssplan.space cimport SearchSpace


@cython.final
cdef class Eliminator:
    cdef SearchSpace space
    cdef bint enabled  # cleared while the values may not be lower bounds
    cdef int64_t eliminated
    cdef Array[double] _upper  # by state
    cdef Array[double] _q_values  # of the state at hand
    cdef bint _goal_in_reach  # of the partial SSP

    cdef double choose_greedily(self, int state) except -1
