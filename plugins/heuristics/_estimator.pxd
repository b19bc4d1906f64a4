# What the heuristics on ground tasks have in common.

from ssplan.ground cimport GroundSSP
from ssplan.heuristic cimport Heuristic
from ssplan.monitor cimport Monitor


# Computes lower bounds from facts alone, so that one heuristic can combine several.
cdef class Estimator:
    cdef Monitor monitor  # is told of the work
    cdef double give_up_cost  # the objective's
    cdef bint has_cheap_draws  # whether an action with a draw costs next to nothing beside giving up
    cdef readonly Py_ssize_t work  # all that it has spent so far, in the units of `tick`

    cdef double bound(self, const int* facts) except -1
    cdef double quick_bound(self, const int* facts) except -1
    cdef bint is_near_cap(self, double value) noexcept
    cdef double capped(self, double value) noexcept
    cdef int spend(self, Py_ssize_t work) except -1


cdef class TaskHeuristic(Heuristic):
    cdef GroundSSP ground  # gives a state's facts
    cdef Estimator estimator  # does the work
