"""Eager CG-iLAO*, the default solver. docs/explanations/solvers.md has its pseudocode and its argument.

Like the published algorithm, it walks the policy's envelope in rounds, expands the fringe with only some
actions, and sweeps. But no constraint is ever violated. Each state keeps a *floor* under the Q-values of the
actions that it left out, and the backup that would take its value past the floor looks at them first. So
there is no candidate set, and values are lower bounds that only rise. That is also why a floor
stays one, and why a component that has converged is solved for good.
"""

cimport cython
from libc.math cimport INFINITY

from ssplan.containers cimport Array
from ssplan.monitor cimport tick, work_done
from ssplan.plugins.solvers.cg_ilao._base cimport ConstraintGeneration, Oracle
from ssplan.plugins.solvers.cg_ilao._lazy_evaluation cimport refine_greedy_choice, refined_q
from ssplan.plugins.solvers.cg_ilao._pace cimport Pace
from ssplan.space cimport (
    TERMINAL, Node, SearchSpace, choose, choose_greedily, distance, is_beaten, is_fringe, q_value,
    raise_value,
)


@cython.final
cdef class EagerCGILAO(ConstraintGeneration):
    cdef _Floors _floors
    cdef Pace _pace
    cdef bint _sticky, _labels, _dives

    def __init__(self, SearchSpace space not None, options):
        self._floors, self._pace = _Floors(space, eliminate=options.eliminate), Pace(space.monitor)
        super().__init__(space, options, self._floors)
        self._sticky, self._labels, self._dives, lazy = [
            not space.plain if chosen is None else chosen
            for chosen in (options.sticky, options.labels, options.dive, options.lazy)
        ]
        space.evaluate_lazily(lazy)
        self.keeps_lower_bound = True

    cpdef bint solve(self, double epsilon) except -1:
        cdef bint had_fringe
        if self._sticky:
            self.space.tolerate_ties(epsilon)
        while True:
            self.space.refresh()
            had_fringe = self._expand_fringe()
            if self._labels:
                self.oracle.sweep_and_label(self.envelope, epsilon)
            else:
                self.sweep_envelope(had_fringe, epsilon)
            self.residual = self.oracle.residual
            if not had_fringe and not self.oracle.policy_changed and self.residual <= epsilon:
                return True
            if self.space.pause_due():
                return False

    cdef bint _expand_fringe(self) except -1:
        """Collects the policy's envelope, expanding its fringe on the way. Returns whether there was one."""
        cdef int state
        cdef bint had_fringe = False
        if self._dives:
            self._pace.start_round()
        self.envelope.start()
        while (state := self.envelope.next_state()) >= 0:
            if is_fringe(self.space, state):
                had_fringe = True
                if self._expand(state):
                    self.envelope.go_through(state, self._pace.hurried and self._may_dive(state))
            else:
                if self._pace.hurried:
                    self.envelope.prefetch_beyond(state)
                    self._floors.back_up(state)
                self.envelope.go_through(state, True)
        return had_fringe

    cdef inline bint _may_dive(self, int state) except -1:
        cdef double rise = self._floors.back_up(state)
        return self._pace.may_dive(rise, self.space.values[state])

    cdef bint _expand(self, int state) except -1:
        """Returns False if the state turned out not to be worth it."""
        cdef SearchSpace space = self.space
        cdef Py_ssize_t started = work_done(space.monitor)
        cdef bint worthwhile = not (space.lazy and (space.refine(state) or space.flags[state] & TERMINAL))
        if worthwhile:
            space.generate(state)
            if space.lazy:
                refine_greedy_choice(space, state)
            worthwhile = self.expand_partially(state)
        self._pace.book_expansion(started)
        return worthwhile

    def revise(self, violations):
        self.envelope.include_all()
        self._floors.floors.clear()

    def counters(self):
        return {"algorithm": "eager-cg-ilao"} | ConstraintGeneration.counters(self)


@cython.final
cdef class _Floors(Oracle):
    cdef Array[double] floors  # by state

    cdef double back_up(self, int state) except -1:
        cdef SearchSpace space = self.space
        cdef double old = space.values[state]
        cdef double least = choose_greedily(space, state) if self.eliminator is None else self.least_q(state)
        if least <= old:
            return 0
        if state >= self.floors.size:
            self.floors.resize(space.flags.size, 0)
        if is_beaten(space, least, max(old, self.floors[state])):
            least = self._separate(state, least)
        raise_value(space, state, min(least, self.floors[state]))
        return distance(old, space.values[state])

    cdef double _separate(self, int state, double least) except -1:
        """Admits the best external choice if it beats `least`, renews the floor, and returns the lesser."""
        cdef SearchSpace space = self.space
        cdef Node node = space.nodes[state]
        cdef int choice, best = -1
        cdef double q, lowest = INFINITY, second = INFINITY
        for choice in range(node.first + node.internal, node.first + node.live):
            q = q_value(space, choice)
            if space.lazy and q < lowest and is_beaten(space, least, q):
                q = refined_q(space, choice, q, min(least, lowest))
            if q < lowest:
                lowest, second, best = q, lowest, choice
            elif q < second:
                second = q
        tick(space.monitor, node.live - node.internal)
        if not is_beaten(space, least, lowest):
            self.floors[state] = lowest
            return least
        self.violations += 1
        self.policy_changed = True
        choose(space, state, best)
        self.floors[state] = second
        return lowest
