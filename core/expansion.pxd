# The extension point for expansions. See expansion.pyx for what `expand` promises.

from ssplan.space cimport SearchSpace


cdef class Expansion:
    cdef readonly SearchSpace space
    cdef readonly object options

    cpdef int expand(self, int state) except -1
