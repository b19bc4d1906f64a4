"""What the two forms of CG-iLAO* share."""

from ssplan.plugins.shared.graph.components cimport all_states
from ssplan.space cimport TERMINAL, UNDECIDED, SearchSpace, choose_greedily

from ssplan.errors import blaming
from ssplan.plugins.solvers._accelerations import simplify


cdef class Oracle(Backups):
    pass


cdef class ConstraintGeneration(Solver):
    def __init__(self, SearchSpace space not None, options, Oracle oracle not None):
        super().__init__(space, options)
        simplify(space, options)
        self.expansion = space.context.build("expansion", space.context.settings.expansion, space)
        self.envelope, self.oracle, self.admits_on_demand = Envelope(space), oracle, True

    cdef bint expand_partially(self, int state) except -1:
        """Has the expansion admit some choices of a generated state. False if it finds a dead end."""
        try:
            self.expansion.expand(state)
        except Exception:
            with blaming("expansion", self.space.context.settings.expansion.name):
                raise
        self.space.open(state)
        if self.space.nodes[state].policy == UNDECIDED:
            choose_greedily(self.space, state)
        return not self.space.flags[state] & TERMINAL

    cdef int sweep_envelope(self, bint had_fringe, double epsilon) except -1:
        """Sweeps until the envelope is out of date, or has converged."""
        cdef Oracle oracle = self.oracle
        oracle.policy_changed = False
        while True:
            oracle.residual = 0
            oracle.sweep(all_states(self.envelope))
            self.residual = oracle.residual
            if had_fringe or oracle.policy_changed or oracle.residual <= epsilon or self.space.pause_due():
                return 0

    def counters(self):
        return self.expansion.counters() | self.oracle.counters() | {
            "violated_constraints": self.oracle.violations
        }

    def close(self):
        self.expansion.close()
