# Expansions that look one step ahead.

from ssplan.containers cimport Array
from ssplan.expansion cimport Expansion


cdef class Lookahead(Expansion):
    cdef Array[double] q_values  # of the choices of the state that was last decided
    cdef int greedy  # the first of them whose Q-value is least, or GIVE_UP

    cdef double decide(self, int state) except -1


cdef class Tied(Lookahead):
    cdef double cutoff  # how far above the least Q-value a choice is still admitted
