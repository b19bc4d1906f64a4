"""What the heuristics on ground tasks have in common."""

from libc.math cimport INFINITY

from operator import itemgetter

import numpy as np

from ssplan.containers cimport doubles_of, ints_of
from ssplan.monitor cimport tick

# Relative to the cost of giving up:
cdef double NEAR_CAP = 5e-13  # what the margins for rounding take from an estimate
cdef double BELOW_CAP = 1e-14  # how far an estimate without a proof stays below it
cdef double CHEAP = 1e-8  # below this cost, an action may be worth a chance that rounding hides


def initial_facts(context):
    """The facts of the likeliest initial state."""
    state, _ = max(context.ssp.initial_distribution(), key=itemgetter(1))
    return context.ssp.state_facts(state)


cdef class Estimator:
    """Is built from a `Context`, for its task and objective."""

    def __init__(self, context):
        self.monitor, self.give_up_cost = context.monitor, context.objective.give_up_cost
        task = context.task
        is_cheap = context.least_costs < CHEAP * self.give_up_cost
        if context.objective.may_give_up and is_cheap.any():
            self.has_cheap_draws = np.diff(task.effects.draws.starts)[task.action_effects[is_cheap]].any()

    cdef double bound(self, const int* facts) except -1:
        """The estimate for the state in which each variable has the given fact."""
        return 0

    cdef double quick_bound(self, const int* facts) except -1:
        """An estimate that costs little more than reading the facts."""
        return 0

    cdef bint is_near_cap(self, double value) noexcept:
        return self.give_up_cost * (1 - NEAR_CAP) <= value < INFINITY

    cdef double capped(self, double value) noexcept:
        """Decides whether a bound that is within rounding of the cost of giving up, D, proves that cost.

        A policy that beats giving up, and can fail, pays for a draw. So its chance of success is above that
        cost divided by D. Without cheap draws that is far above rounding, and the policy at best ties with
        giving up. With them, the bound may stand for a tiny chance, and stays below D.
        """
        if not self.is_near_cap(value):
            return value
        if self.has_cheap_draws:
            return min(value, self.give_up_cost * (1 - BELOW_CAP))
        return max(value, self.give_up_cost)

    cdef int spend(self, Py_ssize_t work) except -1:
        self.work += work
        return tick(self.monitor, work)

    def values(self, states):
        """The estimate for each row of facts."""
        result = np.empty(len(states))
        cdef const int* facts = ints_of(states)
        cdef double* values = doubles_of(result)
        cdef Py_ssize_t index, width = states.shape[1]
        for index in range(len(states)):
            values[index] = self.bound(facts + index * width)
        return result

    def counters(self):
        return {}


cdef class TaskHeuristic(Heuristic):
    """The heuristic of the estimator that `build()` returns. `quick` offers its quick bound to solvers."""

    def __init__(self, context, options, build, *, bint quick=False):
        super().__init__(context, options)
        self.has_quick_estimate = quick
        self.ground = context.ssp
        self.estimator = Estimator(context) if context.objective.dead_ends_are_free else build()

    cpdef double estimate(self, int state) except? -1:
        return self.estimator.bound(self.ground.facts(state))

    cpdef double quick_estimate(self, int state) except? -1:
        return self.estimator.quick_bound(self.ground.facts(state))

    def counters(self):
        return self.estimator.counters()
