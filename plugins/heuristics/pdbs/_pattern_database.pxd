# The values of a projection's states under some costs.

cimport cython

from ssplan.containers cimport Array
from ssplan.plugins.heuristics.pdbs._abstract_operators cimport AbstractOperators
from ssplan.plugins.heuristics.pdbs._projection cimport Projection


@cython.final
cdef class PatternDatabase:
    cdef readonly Projection projection  # what is solved
    cdef Array[double] operator_costs  # by operator: the least cost of its actions
    cdef Array[double] values  # by state
    cdef Array[int] choices  # by state: where its best transition starts; -1 in a goal or to give up

    cdef int _solve(self, int component, char* stale, double overshoot) except -1
    cdef void _extrapolate(self, int component, const double* history, char* stale) noexcept
    cdef inline bint _backup(self, int state, int position, int end, double overshoot) noexcept


cdef int price_operators(AbstractOperators operators, const double* costs, Array[double]& prices) except -1
