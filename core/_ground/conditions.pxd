from libc.stdint cimport uint64_t

from ssplan.containers cimport Array, Lists


cdef struct Node:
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
    cdef object task
    cdef const int* fact_variables
    cdef const int* is_or
    cdef const int* precondition_formulas
    cdef Lists literals
    cdef Lists children
    cdef Array[Node] nodes
    cdef Array[Switch] switches
    cdef Array[int] table
    cdef Array[int] actions
    cdef Array[int] pending
    cdef uint64_t salt

    cdef bint holds(self, int formula, const int* facts) noexcept
    cdef int applicable(self, const int* facts, Array[uint64_t]* found) except -1
