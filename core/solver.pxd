# The extension point for solvers. See solver.pyx for what each method promises.

from ssplan.space cimport SearchSpace


cdef class Solver:
    cdef readonly SearchSpace space
    cdef readonly object options
    cdef public double residual
    cdef public bint keeps_lower_bound
    cdef public bint admits_on_demand
    cdef readonly list notes

    cpdef bint solve(self, double epsilon) except -1
