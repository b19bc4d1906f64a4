# What a policy costs.

cimport cython

from ssplan.containers cimport Array
from ssplan.space cimport SearchSpace


@cython.final
cdef class Evaluation:
    cdef readonly double value
    cdef readonly double goal_probability
    cdef readonly int looping_state
    cdef readonly int undecided_state
    cdef SearchSpace _space
    cdef Array[double] _costs  # by state
    cdef Array[int] _states
