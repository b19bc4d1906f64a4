"""Value iteration over all reachable states, at once or in topological order."""

from ssplan.plugins.shared.graph.components cimport all_states, component
from ssplan.space cimport INTERNAL, TERMINAL, SearchSpace

from ssplan.plugins.solvers._accelerations import is_on, simplify


cdef class VI(Solver):
    """Gauss-Seidel value iteration, in post-order, starting from the heuristic."""

    def __init__(self, SearchSpace space not None, options):
        super().__init__(space, options)
        simplify(space, options)
        self.graph = Envelope(space, whole=True)
        self.backups = Backups(space, monotone=is_on(space, getattr(options, "monotone", None)))
        self.keeps_lower_bound = True

    cpdef bint solve(self, double epsilon) except -1:
        self.explore()
        return self.converge(all_states(self.graph), epsilon)

    cdef int explore(self) except -1:
        """Expands every reachable state in full and sorts them, unless that has been done."""
        cdef int state
        if self._explored:
            return 0
        for state in range(self.space.flags.size):
            if self.space.flags[state] & (INTERNAL | TERMINAL) == INTERNAL:
                self.space.admit_all(state)
        self.graph.start()
        while (state := self.graph.next_fringe()) >= 0:
            self.space.admit_all(state)
            self.graph.go_through(state, True)
        self._explored = True
        return 0

    cdef bint converge(self, States span, double epsilon) except -1:
        """Sweeps until the residual is within `epsilon`. Returns False if a pause comes first."""
        while not self.space.pause_due():
            self.backups.residual = 0
            self.backups.sweep(span)
            self.residual = self.backups.residual
            # Without self-loops a lone state is done after one backup.
            if self.residual <= epsilon or (span.size == 1 and not self.space.keeps_self_loops):
                return True
        return False

    def revise(self, violations):
        self._explored = False


cdef class TVI(VI):
    """Topological value iteration (Dai and Goldsmith, 2007): one component after another, last first."""

    cpdef bint solve(self, double epsilon) except -1:
        self.explore()
        while self._converged < self.graph.ends.size:
            if not self.converge(component(self.graph, self._converged), epsilon):
                return False
            self._converged += 1
        self._converged = 0
        return True

    def revise(self, violations):
        VI.revise(self, violations)
        self._converged = 0
