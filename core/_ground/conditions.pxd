from libc.stdint cimport uint64_t

from ssplan.containers cimport Array
from ssplan.native.task_view cimport TaskView


# A node of the decision tree: ranges of `actions` and of `switches`.
cdef struct DecisionNode:
    int first_action
    int last_action
    int first_switch
    int last_switch

# Branches on one variable: its facts from `lowest` on have `span` children in the table, -1 for none.
cdef struct Switch:
    int variable
    int lowest
    int span
    int table


cdef class Conditions:
    cdef object task  # keeps the view alive
    cdef TaskView view
    cdef Array[DecisionNode] nodes  # the root first
    cdef Array[Switch] switches  # of all nodes
    cdef Array[int] table  # the children of all switches
    cdef Array[int] actions  # of all nodes
    cdef Array[int] pending  # the nodes that a look-up has still to visit
    cdef uint64_t salt  # from the seed, which orders the actions

    cdef bint holds(self, int formula, const int* facts) noexcept
    cdef int applicable(self, const int* facts, Array[uint64_t]* found) except -1
