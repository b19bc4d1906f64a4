# A stochastic shortest path problem, explored on demand. States and actions are integers from 0.

from ssplan._interface cimport BinaryInterface2
from ssplan.containers cimport Array


# What an action adds to one of the SSP's `cost_names`.
cdef struct FurtherCost:
    int position  # of the action in its buffer
    int which
    double amount


# The actions of one state. Action i has the outcomes from `ends[i - 1]` (0 for the first) to `ends[i]`.
cdef class Transitions:
    cdef Array[int] actions
    cdef Array[double] costs
    cdef Array[int] ends
    cdef Array[int] successors
    cdef Array[double] probabilities
    cdef Array[FurtherCost] further_costs

    cpdef int clear(self) except -1
    cpdef int add_action(self, int action, double cost) except -1
    cpdef int add_cost(self, int which, double amount) except -1
    cpdef int add_outcome(self, int successor, double probability) except -1


cdef class SSP:
    cdef readonly object task  # the GroundTask, or None
    # Added to a value, it gives the size of that value in the user's terms, which the gap is relative to.
    cdef public double value_offset
    cdef public tuple cost_names  # of the further costs that an objective may weigh

    cpdef list initial_distribution(self)
    cpdef bint is_goal(self, int state) except -1
    cpdef int expand(self, int state, Transitions transitions) except -1
