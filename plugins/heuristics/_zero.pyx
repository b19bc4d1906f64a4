"""The blind heuristic."""

from ssplan.heuristic cimport Heuristic


cdef class Zero(Heuristic):
    cpdef double estimate(self, int state) except? -1:
        return 0
