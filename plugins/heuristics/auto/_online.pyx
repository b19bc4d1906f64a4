"""What `auto` does for each state: look it up, sample it, and ask expensive estimators while that pays.

All decisions go by the monitor's count of work, never by the clock, so that runs repeat.
"""

cimport cython
from libc.stdint cimport uint64_t

from ssplan.containers cimport Array, uniform
from ssplan.ground cimport GroundSSP
from ssplan.heuristic cimport Heuristic
from ssplan.monitor cimport Monitor
from ssplan.plugins.heuristics._estimator cimport Estimator

cdef int SAMPLES = 128
cdef double TRIAL_SHARE = 0.02  # of the search's work, which a budgeted estimator gets without earning it
cdef double MOST_SAVED = 300  # the most credit, in the search's work per state


@cython.final
cdef class _Reservoir:
    """A uniform sample of the states offered since it was last emptied."""

    cdef Array[int] states
    cdef double offered
    cdef uint64_t generator

    cdef inline int offer(self, int state) except -1:
        self.offered += 1
        cdef double place = uniform(&self.generator) * self.offered
        if self.states.size < SAMPLES:
            self.states.push(state)
        elif place < SAMPLES:
            self.states[<int>place] = state
        return 0

    cdef list take(self):
        cdef int state
        taken = [state for state in self.states.data[:self.states.size]]
        self.states.clear()
        self.offered = 0
        return taken


@cython.final
cdef class BudgetedEstimator:
    """An expensive estimator whose work is charged to a budget. It is not asked while that is negative.

    Each estimate that it raises earns it the search's work on `reward` states.
    """

    cdef Estimator estimator
    cdef double reward, credit
    cdef readonly Py_ssize_t calls, successes

    def __init__(self, Estimator estimator, double reward):
        self.estimator, self.reward = estimator, reward

    cdef double improve(self, const int* facts, double value, double work_per_state) except -1:
        self.credit = min(self.credit + TRIAL_SHARE * work_per_state, MOST_SAVED * work_per_state)
        if self.credit < 0:
            return value
        cdef Py_ssize_t before = self.estimator.work
        cdef double bound = self.estimator.bound(facts)
        self.credit -= self.estimator.work - before
        self.calls += 1
        if bound > value * (1 + 1e-6):
            self.successes += 1
            self.credit += self.reward * work_per_state
        return max(value, bound)


@cython.final
cdef class OnlineHeuristic(Heuristic):
    """Lets `portfolio` grow each time that the search's work has doubled."""

    cdef GroundSSP ground
    cdef Monitor monitor
    cdef object portfolio
    cdef Estimator tables
    cdef BudgetedEstimator dead_ends, counting
    cdef BudgetedEstimator landmarks  # None until the portfolio has found some
    cdef _Reservoir reached, generated
    cdef Py_ssize_t own_work, next_revision, calls

    def __init__(self, context, first_revision, portfolio, dead_ends, counting):
        super().__init__(context)
        self.has_quick_estimate = True
        self.ground, self.monitor = context.ssp, context.monitor
        self.portfolio, self.tables = portfolio, portfolio.tables
        self.dead_ends, self.counting = dead_ends, counting
        self.reached, self.generated = _Reservoir(), _Reservoir()
        self.own_work, self.next_revision = self.monitor.work, first_revision

    cpdef double quick_estimate(self, int state) except? -1:
        self.generated.offer(state)
        return self.look_up(self.ground.facts(state))

    cpdef double estimate(self, int state) except? -1:
        cdef Py_ssize_t search_work = self.monitor.work - self.own_work
        self.reached.offer(state)
        self.calls += 1
        if search_work >= self.next_revision:
            self.revise(search_work)
        cdef const int* facts = self.ground.facts(state)
        cdef double work_per_state = 200 + max(search_work, 0) / <double>self.calls
        cdef double value = self.ask(self.dead_ends, facts, self.look_up(facts), work_per_state)
        value = self.ask(self.counting, facts, value, work_per_state)
        return value if self.landmarks is None else self.ask(self.landmarks, facts, value, work_per_state)

    cdef inline double look_up(self, const int* facts) except -1:
        cdef double value = self.dead_ends.estimator.quick_bound(facts)
        return value if value > 0 else self.tables.bound(facts)

    cdef double ask(self, BudgetedEstimator costly, const int* facts, double value, double work) except -1:
        if value < self.tables.give_up_cost:
            self.own_work -= costly.estimator.work
            value = costly.improve(facts, value, work)
            self.own_work += costly.estimator.work
        return value

    cdef int revise(self, Py_ssize_t search_work) except -1:
        cdef Py_ssize_t before = self.monitor.work
        reached = self.ground.state_facts(self.reached.take())
        if self.portfolio.grow(reached, self.ground.state_facts(self.generated.take()), search_work):
            self.revision += 1
        self.tables = self.portfolio.tables
        if self.landmarks is None and self.portfolio.landmark_program is not None:
            self.landmarks = BudgetedEstimator(self.portfolio.landmark_program, self.counting.reward)
        self.own_work += self.monitor.work - before
        self.next_revision = max(2 * search_work, 1)
        return 0

    def counters(self):
        return self.portfolio.counters() | self.dead_ends.estimator.counters() | {
            "heuristic_revisions": self.revision,
            "dead_end_tests": self.dead_ends.calls,
            "dead_ends_found": self.dead_ends.successes,
            "lp_solves": self.counting.calls,
            "lp_improvements": self.counting.successes,
            "landmark_lp_solves": 0 if self.landmarks is None else self.landmarks.calls,
            "landmark_lp_improvements": 0 if self.landmarks is None else self.landmarks.successes,
        }
