"""The maximum of other heuristics."""

from libc.math cimport INFINITY

from ssplan.heuristic cimport Heuristic

from ssplan.errors import PluginError


cdef class Maximum(Heuristic):
    cdef list parts

    def __init__(self, context, options, parts):
        super().__init__(context, options)
        self.parts = list(parts)
        self.admissible = all([part.admissible for part in self.parts])
        self.has_quick_estimate = any([part.has_quick_estimate for part in self.parts])

    cpdef double estimate(self, int state) except? -1:
        cdef Heuristic part
        cdef double largest = 0
        for part in self.parts:
            largest = _larger(largest, part.estimate(state), part)
            if largest == INFINITY:
                break
        return largest

    cpdef double quick_estimate(self, int state) except? -1:
        cdef Heuristic part
        cdef double largest = 0
        for part in self.parts:
            if part.has_quick_estimate:
                largest = _larger(largest, part.quick_estimate(state), part)
        return largest

    def counters(self):
        return {name: value for part in self.parts for name, value in part.counters().items()}


cdef inline double _larger(double largest, double value, Heuristic part) except -1:
    if not value >= 0:
        raise PluginError(f"the heuristic '{part.name}' returned {value}; an estimate is never negative")
    return max(largest, value)
