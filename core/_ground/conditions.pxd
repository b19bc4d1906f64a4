from libc.stdint cimport int64_t, uint64_t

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

cdef struct Visit:
    int formula
    int next_child  # a place in `children.items`


cdef class Conditions:
    cdef object task  # keeps the view alive
    cdef TaskView view
    cdef Array[DecisionNode] nodes  # the root first
    cdef Array[Switch] switches  # of all nodes
    cdef Array[int] table  # the children of all switches
    cdef Array[int] actions  # of all nodes
    cdef Array[int] pending  # the nodes that a look-up has still to visit
    cdef uint64_t salt  # from the seed, which orders the actions

    cdef Array[int] run_ends  # by place in `literals.items`: where the run that starts there ends
    cdef Array[char] is_large  # by formula: whether it is evaluated with the memo
    cdef Array[int] memo_facts  # the state that the memo is about
    cdef Array[int64_t] memo  # by formula: `stamp` if it is false there, `stamp + 1` if true, else less
    cdef int64_t stamp  # rises by 2 with each new state
    cdef Array[Visit] path  # room for the formulas that are being evaluated

    cdef bint holds(self, int formula, const int* facts) noexcept
    cdef int applicable(self, const int* facts, Array[uint64_t]* found) except -1
