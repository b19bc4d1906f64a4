# Which pairs of facts may hold together in a reachable state.

cimport cython
from libc.stdint cimport uint64_t

from ssplan.containers cimport Array


@cython.final
cdef class Mutexes:
    cdef Py_ssize_t words  # in a bit set of facts
    cdef Array[uint64_t] companions  # by fact: the bit set of those that may hold with it


cdef inline bint has(const uint64_t* bits, int fact) noexcept:
    return bits[fact >> 6] >> (fact & 63) & 1


cdef inline bint compatible(Mutexes mutexes, int fact, int other) noexcept:
    return has(mutexes.companions.data + fact * mutexes.words, other)
