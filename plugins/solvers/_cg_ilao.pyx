"""CG-iLAO*, the paper's Algorithm 2."""

from ssplan.expansion cimport Expansion
from ssplan.monitor cimport work_done
from ssplan.plugins.shared.graph.components cimport POLICY, Components, all_states
from ssplan.plugins.solvers._oracles cimport Oracle
from ssplan.plugins.solvers._pace cimport Pace
from ssplan.plugins.solvers._refinement cimport refine_greedy_choice
from ssplan.solver cimport Solver
from ssplan.space cimport INTERNAL, TERMINAL, UNDECIDED, SearchSpace, choose_greedily, is_fringe

from ssplan.errors import PluginError, blaming
from ssplan.plugins.solvers._oracles import CandidateOracle, MarginOracle


cdef class CGILAO(Solver):
    cdef Expansion _expansion
    cdef Components _envelope
    cdef Oracle _oracle
    cdef Pace _pace

    def __init__(self, SearchSpace space not None, options):
        super().__init__(space, options)
        chosen = space.context.settings.expansion
        expansion = space.context.build("expansion", chosen, space)
        if not isinstance(expansion, Expansion):
            raise PluginError(f"the expansion '{chosen.name}' is no subclass of ssplan.Expansion")
        self._expansion = expansion
        self._envelope = Components(space, POLICY)
        self._pace = Pace(space.monitor)
        if space.plain or options.eta is not None or not space.heuristic.admissible:
            self._oracle = CandidateOracle(space, options.eliminate, options.eta, track_drift=not space.plain)
        else:
            self._oracle = MarginOracle(space, options.eliminate)
        self.keeps_lower_bound = self._oracle.monotone
        space.lazy = self._oracle.monotone and space.heuristic.has_quick_estimate

    cpdef bint solve(self, double epsilon) except -1:
        cdef bint had_fringe
        self._oracle.tolerate(epsilon)
        while True:
            self.space.refresh()
            had_fringe = self._partially_expand_fringes()
            self._improve_policy(had_fringe, epsilon)
            self._oracle.fix_violated_constraints(epsilon)
            self.residual = self._oracle.residual
            if not had_fringe and not self._oracle.policy_changed and self.residual <= epsilon:
                return True
            if self.space.pause_due():
                return False

    cdef bint _partially_expand_fringes(self) except -1:
        """Collects the policy's envelope, expanding its fringe on the way. Returns whether there was one."""
        cdef int state
        cdef bint had_fringe = False
        if self._oracle.monotone:
            self._pace.start_round()
        self._envelope.start()
        while (state := self._envelope.next_state()) >= 0:
            if is_fringe(self.space, state):
                had_fringe = True
                if self._expand(state):
                    self._envelope.enter(state, self._pace.hurried and self._may_dive(state))
            else:
                if self._pace.hurried:
                    self._envelope.prefetch_beyond(state)
                    self._oracle.back_up(state)
                self._envelope.enter(state, True)
        return had_fringe

    cdef inline bint _may_dive(self, int state) except -1:
        cdef double rise = self._oracle.back_up(state)
        return self._pace.may_dive(rise, self.space.values[state])

    cdef bint _expand(self, int state) except -1:
        """Returns False if the state turned out not to be worth it."""
        cdef SearchSpace space = self.space
        cdef Py_ssize_t started = work_done(space.monitor)
        if space.lazy and (space.refine(state) or space.flags[state] & TERMINAL):
            self._pace.book_expansion(started)
            return False
        space.generate(state)
        if space.lazy:
            refine_greedy_choice(space, state)
        try:
            self._expansion.expand(state)
        except Exception:
            with blaming("expansion", space.context.settings.expansion.name):
                raise
        space.flags[state] |= INTERNAL
        if space.nodes[state].policy == UNDECIDED:
            choose_greedily(space, state)
        self._pace.book_expansion(started)
        return not space.flags[state] & TERMINAL

    cdef int _improve_policy(self, bint had_fringe, double epsilon) except -1:
        cdef Oracle oracle = self._oracle
        if oracle.monotone:
            return oracle.sweep_and_label(self._envelope, epsilon)
        oracle.policy_changed = False
        while True:
            oracle.residual = 0
            oracle.sweep(all_states(self._envelope))
            self.residual = oracle.residual
            if had_fringe or oracle.policy_changed or oracle.residual <= epsilon or self.space.pause_due():
                return 0

    def revise(self, violations):
        self._envelope.include_all()
        self._oracle.forget()

    def counters(self):
        counters = self._expansion.counters() | {"violated_constraints": self._oracle.violations}
        if self._oracle.eliminator is not None:
            counters["eliminated_actions"] = self._oracle.eliminator.eliminated
        return counters

    def close(self):
        self._expansion.close()
