# The values of a projection's states under some costs. See _database.pyx.

cimport cython

from ssplan.containers cimport Array
from ssplan.plugins.heuristics._projection cimport Projection


@cython.final
cdef class Database:
    cdef readonly Projection projection
    cdef Array[double] operator_costs
    cdef Array[double] values  # by state
    cdef Array[int] choices  # by state: where its best transition starts; -1 in a goal or to give up

    cdef int _solve(self, int component, char* stale, double overshoot) except -1
    cdef void _leap(self, int component, const double* history, char* stale) noexcept
    cdef inline bint _improve(self, int state, double overshoot) noexcept
