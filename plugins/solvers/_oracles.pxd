# CG-iLAO*'s separation oracles, which find the actions that the partial SSP turns out to need.

from libc.stdint cimport int64_t

from ssplan.plugins.solvers._backup cimport Backups


cdef class Oracle(Backups):
    cdef int64_t violations

    cdef int fix_violated_constraints(self, double epsilon) except -1
    cdef int forget(self) except -1
