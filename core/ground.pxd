# The SSP of a ground task. Compiled heuristics read its states through `facts`.

from libc.stdint cimport uint32_t, uint64_t

from ssplan._ground.conditions cimport Conditions
from ssplan._ground.orbits cimport Orbits
from ssplan._ground.outcomes cimport Outcomes
from ssplan._ground.state_pool cimport StatePool
from ssplan.containers cimport Array
from ssplan.ssp cimport SSP


cdef class GroundSSP(SSP):
    cdef StatePool _pool
    cdef Conditions _conditions
    cdef Outcomes _outcomes
    cdef Orbits _orbits  # None unless states are folded
    cdef list _initial
    cdef int _goal_formula
    cdef Array[uint64_t] _goal_masks
    cdef Array[uint64_t] _goal_bits
    cdef Array[int] _witnesses
    cdef Array[uint64_t] _remembered
    cdef Array[uint64_t] _applicable
    cdef Array[uint32_t] _tags
    cdef Array[int] _positions

    # Each variable's fact in this state. Valid until this SSP is next used.
    cdef const int* facts(self, int state) except NULL

    cdef const uint64_t* _packed(self, int state) noexcept
    cdef void _reduce(self, uint64_t* packed) noexcept
    cdef int _insert(self, uint64_t* packed) except -1
    cdef double _apply(self, int state, int action) except -1
