"""Policy iteration (Howard, 1960) over all reachable states."""

from ssplan.solver cimport Solver
from ssplan.space cimport SEEN, TERMINAL, SearchSpace

from ssplan.plugins.shared.search.explored import iterate_policy
from ssplan.plugins.solvers._accelerations import simplify


cdef class Howard(Solver):
    def __init__(self, SearchSpace space not None, options):
        super().__init__(space, options)
        simplify(space, options)

    cpdef bint solve(self, double epsilon) except -1:
        cdef SearchSpace space = self.space
        cdef Py_ssize_t state, expanded = -1
        # In the order of their numbers, which keeps neighbours close in memory.
        while expanded < space.expanded_count:
            expanded, state = space.expanded_count, 0
            while state < space.flags.size:
                if space.flags[state] & (SEEN | TERMINAL) == SEEN:
                    space.admit_all(state)
                state += 1
        iterate_policy(space)
        return True
