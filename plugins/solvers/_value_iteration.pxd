# Value iteration over all reachable states.

from ssplan.plugins.shared.graph.view cimport States
from ssplan.plugins.shared.search.envelope cimport Envelope
from ssplan.plugins.shared.search.backups cimport Backups
from ssplan.solver cimport Solver


cdef class VI(Solver):
    cdef Envelope graph  # of all reachable states
    cdef Backups backups
    cdef bint _explored  # whether `graph` is up to date

    cdef int explore(self) except -1
    cdef bint converge(self, States span, double epsilon) except -1


cdef class TVI(VI):
    cdef Py_ssize_t _converged  # components
