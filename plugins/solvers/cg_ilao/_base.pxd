# What the two forms of CG-iLAO* share.

from libc.stdint cimport int64_t

from ssplan.expansion cimport Expansion
from ssplan.plugins.shared.search.backups cimport Backups
from ssplan.plugins.shared.search.envelope cimport Envelope
from ssplan.solver cimport Solver


# Backups that watch the constraints V(s) <= Q(s, a) of the actions left out.
cdef class Oracle(Backups):
    cdef int64_t violations


cdef class ConstraintGeneration(Solver):
    cdef Expansion expansion
    cdef Envelope envelope
    cdef Oracle oracle

    cdef bint expand_partially(self, int state) except -1
    cdef int sweep_envelope(self, bint had_fringe, double epsilon) except -1
