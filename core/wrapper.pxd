# The extension point for wrappers. See wrapper.pyx for what each method promises.

from ssplan.ssp cimport SSP


cdef class Wrapper(SSP):
    cdef readonly SSP parent
    cdef readonly object options
    cdef public bint has_parent_goals  # cleared by a wrapper in which runs also end in other ways
    cdef bint _changes_nothing

    cpdef int parent_state(self, int state) except -2
    cpdef double carry_bound(self, int state, double bound) except -1
