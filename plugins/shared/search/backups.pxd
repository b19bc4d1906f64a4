# Bellman backups over the partial SSP, and the sweeps that iLAO* and CG-iLAO* make of them.

from ssplan.plugins.shared.graph.view cimport States
from ssplan.plugins.shared.search.action_elimination cimport Eliminator
from ssplan.plugins.shared.search.envelope cimport Envelope
from ssplan.space cimport SearchSpace


cdef class Backups:
    cdef SearchSpace space
    cdef Eliminator eliminator  # or None
    cdef bint monotone  # values never fall
    # Sweeps add to these two, and the solver clears them.
    cdef bint policy_changed
    cdef double residual

    cdef double back_up(self, int state) except -1
    cdef double least_q(self, int state) except -1
    cdef int sweep(self, States span) except -1
    cdef int sweep_and_label(self, Envelope envelope, double epsilon) except -1
    cdef int _sweep(self, States span, Py_ssize_t foreseen) except -1
    cdef bint _converge(self, States span, double epsilon) except -1
