# What a policy costs. See evaluation.pyx.

cimport cython

from ssplan.containers cimport Array
from ssplan.plugins.shared.graph.components cimport Components
from ssplan.space cimport SearchSpace


@cython.final
cdef class Evaluation:
    cdef readonly double value  # the expected cost; infinite if the policy can loop forever
    cdef readonly double goal_probability
    cdef readonly int looping_state  # from which it does so, or -1
    cdef readonly int undecided_state  # which it reaches without a choice, or -1. Nothing else is then known.
    cdef readonly bint underflowed  # a cycle is left too rarely for doubles, and the figures may be too high

    cdef Array[int] policy  # by state
    cdef Components envelope

    cdef SearchSpace _space
    cdef Array[double] _costs  # by state
    cdef Array[int] _states  # the non-goal states that it reaches

    cdef int evaluate(self) except -1
    cdef int expect(self, double cost_factor, double goal, double failure, Array[double]& values) except -2
