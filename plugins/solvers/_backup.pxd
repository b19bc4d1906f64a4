# Bellman backups over the partial SSP, and the sweeps that iLAO* and CG-iLAO* make of them.

from ssplan.plugins.shared.graph.components cimport Components, Span
from ssplan.plugins.solvers._elimination cimport Eliminator
from ssplan.space cimport SearchSpace


cdef class Backups:
    cdef SearchSpace space
    cdef Eliminator eliminator  # or None
    cdef bint monotone  # values are lower bounds and never fall, so a state can be solved for good
    cdef bint policy_changed
    cdef double residual

    cdef double back_up(self, int state) except -1
    cdef double least_q(self, int state) except -1
    cdef int tolerate(self, double epsilon) except -1
    cdef int sweep(self, Span span) except -1
    cdef int _sweep(self, Span span, Py_ssize_t foreseen) except -1
    cdef bint _converge(self, Span span, double epsilon) except -1
    cdef int sweep_and_label(self, Components envelope, double epsilon) except -1
