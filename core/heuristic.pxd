# The extension point for heuristics. See heuristic.pyx for what each method promises.

from ssplan.ssp cimport SSP


cdef class Heuristic:
    cdef readonly object context
    cdef readonly object options
    cdef readonly SSP ssp
    cdef public str name
    cdef public bint admissible
    cdef public bint has_quick_estimate
    cdef public int revision

    cpdef double estimate(self, int state) except? -1
    cpdef double quick_estimate(self, int state) except? -1
