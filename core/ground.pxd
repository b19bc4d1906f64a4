# The SSP of a ground task. Compiled heuristics read its states through `facts`.

from libc.stdint cimport uint32_t, uint64_t

from ssplan._ground.conditions cimport Conditions
from ssplan._ground.outcomes cimport Outcomes
from ssplan.containers cimport Array
from ssplan.native.packing cimport StateRegistry
from ssplan.ssp cimport SSP


cdef class GroundSSP(SSP):
    cdef readonly StateRegistry registry  # the states that have been met
    cdef readonly bint folded  # whether a policy over these states needs lifting
    cdef readonly object original  # see `Reducer.original`
    cdef object _seed
    cdef Conditions _conditions  # the successor generator
    cdef Outcomes _outcomes  # applies actions
    cdef tuple _canonicalisers  # in the order in which they work
    cdef list _initial  # pairs of a state and its probability
    cdef Array[uint64_t] _goal_masks  # by word: the variables of the goal's facts
    cdef Array[uint64_t] _goal_bits  # and those facts
    cdef Array[uint64_t] _packed  # room for one state
    cdef Array[uint64_t] _applicable  # in the state that is being expanded
    cdef Array[uint32_t] _tags  # of its outcomes
    cdef Array[int] _positions  # by state: where it last stood among an action's successors

    # Each variable's fact in this state. Valid until this SSP is next used.
    cdef const int* facts(self, int state) except NULL
    # Overwrites `count` packed states, end to end, with their representatives.
    cdef int canonicalise(self, uint64_t* packed, Py_ssize_t count) except -1
    # The number, new if need be, of the representative of a packed state, which overwrites it.
    cdef int number(self, uint64_t* packed) except -1
    # The same for a state that is given by each variable's fact.
    cdef int number_of(self, const int* facts) except -1
    # Replaces the arrays' contents by the action's packed outcomes, not yet canonical. Returns its cost.
    cdef double apply(self, int state, int action, Array[uint64_t]* words, Array[double]* chances) except -1
