# Value iteration over all reachable states.

from ssplan.plugins.shared.graph.components cimport Components, Span
from ssplan.plugins.solvers._backup cimport Backups
from ssplan.solver cimport Solver


cdef class VI(Solver):
    cdef Components graph
    cdef Backups backups
    cdef bint _explored

    cdef int explore(self) except -1
    cdef bint converge(self, Span span, double epsilon) except -1


cdef class TVI(VI):
    cdef Py_ssize_t _converged
