from libc.stdint cimport uint64_t

from ssplan._ground.conditions cimport Conditions
from ssplan.containers cimport Array, Lists
from ssplan.monitor cimport Monitor
from ssplan.native.packing cimport StateRegistry
from ssplan.native.task_view cimport TaskView
from ssplan.ssp cimport Transitions


# If the old word shows `test_bits` under `test_mask`, the new one gets `bits` under `mask`.
cdef struct Edit:
    Py_ssize_t word
    uint64_t test_mask
    uint64_t test_bits
    uint64_t mask
    uint64_t bits

# One outcome of a compiled action: a range of `edits`.
cdef struct Branch:
    double probability
    int first_edit
    int last_edit

# `count` branches from `first`. A count of 0 means not compiled yet; -1 means a tree, and then `first`
# is the place of the action's mask of deletable variables.
cdef struct CompiledAction:
    int first
    int count


cdef class Outcomes:
    cdef Array[uint64_t] words  # the successors that `apply` has appended, end to end
    cdef Array[double] probabilities  # and theirs
    cdef uint64_t* generator  # unless NULL, a tree's draws are sampled with it

    cdef object task  # keeps the view alive
    cdef TaskView view
    cdef StateRegistry registry  # for its slots
    cdef Conditions conditions  # of draws
    cdef Monitor monitor  # polled while a tree branches
    cdef Py_ssize_t width  # words per state
    cdef Py_ssize_t max_outcomes  # the task's limit, for states of this width

    cdef Array[CompiledAction] compiled  # by action
    cdef Array[Branch] branches  # of all compiled actions
    cdef Array[Edit] edits  # of all branches
    cdef Array[uint64_t] deletable  # for each tree, a mask of the variables that it may delete from

    cdef Array[int] keys  # by draw: the fact that is its whole condition, or -1
    cdef Array[int] run_ends  # by place in `draws.items`: where the run that starts there ends

    cdef Lists uses  # by effect; see uses.pxd
    cdef const int* use_resources  # by use
    cdef const double* use_amounts  # by use
    cdef Array[char] is_metered  # by effect: whether its tree has a use

    cdef int action  # whose tree is being walked
    cdef const int* facts  # of the state before it
    cdef double cost  # so far
    cdef Array[uint64_t] partial_words  # of each partial outcome: its state, and a mask of what was added
    cdef Array[double] partial_probabilities  # and its probability
    cdef Array[int] buckets  # the hash table that merges partial outcomes

    cdef double apply(self, int action, const uint64_t* state, const int* facts) except -1
    # Adds the expected uses of all the buffer's actions, in the state with these facts, as further costs.
    cdef int meter(self, const int* facts, Transitions transitions) except -1
