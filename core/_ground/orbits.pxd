from libc.stdint cimport uint64_t

from ssplan._ground.state_pool cimport StatePool
from ssplan.containers cimport Array


cdef struct Cell:
    int member  # -1 for a fact of no member
    int role
    uint64_t code  # of the role

cdef struct Member:
    uint64_t signature
    int number

cdef struct Class:
    int first_member
    int last_member


cdef class Orbits:
    cdef StatePool pool
    cdef Array[Cell] cells  # by fact
    cdef Array[int] variables  # those with a member's fact
    cdef Array[Class] classes
    cdef Array[int] rows  # where each member's facts start in `table`
    cdef Array[int] table
    cdef Array[Member] members
    cdef Array[int] places
    cdef Array[int] holding

    cdef void fold(self, uint64_t* packed) noexcept
