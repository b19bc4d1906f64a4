from libc.stdint cimport uint64_t

from ssplan._ground.conditions cimport Conditions
from ssplan._ground.state_pool cimport StatePool
from ssplan.containers cimport Array, Lists
from ssplan.monitor cimport Monitor


# If the old word shows `test_bits` under `test_mask`, the new one gets `bits` under `mask`.
cdef struct Edit:
    Py_ssize_t word
    uint64_t test_mask
    uint64_t test_bits
    uint64_t mask
    uint64_t bits

cdef struct Branch:
    double probability
    int first_edit
    int last_edit

# `count` branches from `first`. A count of 0 means not compiled yet; -1 means a tree, and then `first`
# is the place of the action's mask of deletable variables.
cdef struct Program:
    int first
    int count


cdef class Outcomes:
    cdef Array[uint64_t] words
    cdef Array[double] probabilities

    cdef object task
    cdef StatePool pool
    cdef Conditions conditions
    cdef Monitor monitor
    cdef Py_ssize_t width
    cdef Py_ssize_t max_outcomes
    cdef Lists adds
    cdef Lists deletes
    cdef Lists draws
    cdef const int* action_effects
    cdef const int* draw_conditions
    cdef const int* branch_starts
    cdef const int* branch_effects
    cdef const double* branch_probabilities
    cdef const double* effect_costs
    cdef const double* action_costs
    cdef const double* minimum_costs

    cdef Array[Program] programs
    cdef Array[Branch] branches
    cdef Array[Edit] edits
    cdef Array[uint64_t] deletable

    cdef int action
    cdef const int* facts
    cdef double cost
    cdef Array[uint64_t] partial_words
    cdef Array[double] partial_probabilities
    cdef Array[int] buckets

    cdef double apply(self, int action, const uint64_t* state, const int* facts) except -1
