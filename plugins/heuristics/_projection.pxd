# A task's state space as it looks on a few variables. See _projection.pyx.

cimport cython

from ssplan.containers cimport Array
from ssplan.plugins.heuristics._operators cimport Operators
from ssplan.plugins.heuristics._structure cimport Structure
from ssplan.plugins.shared.containers.lists cimport IntLists


@cython.final
cdef class Projection:
    cdef readonly tuple pattern
    cdef readonly int table_size
    cdef readonly int state_count
    cdef readonly bint has_dead_ends
    cdef Structure task
    cdef Operators operators
    cdef Array[int] strides  # by place: a state's rank is the sum of its values times these
    cdef Array[int] ranks  # by state
    cdef Array[int] states  # by rank; negative if it cannot be reached
    cdef Array[char] is_goal

    # By state, one transition after another: its operator, then a successor for each outcome.
    cdef IntLists transitions
    cdef IntLists predecessors
    # The states that are no goals and can reach one, by strongly connected component. A component comes
    # after all that it leads to, and has the states nearest to a goal first.
    cdef IntLists components

    cdef int state_of(self, const int* facts) noexcept


cdef inline int outcome_count(Operators operators, int operator) noexcept:
    return operators.outcome_starts[operator + 1] - operators.outcome_starts[operator]
