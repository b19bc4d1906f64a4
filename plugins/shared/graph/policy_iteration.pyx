"""Policy iteration (Howard, 1960), one strongly connected component at a time, last first.

It starts from a policy that is sure to end, and changes a choice only for a strictly better one, so it never
enters a zero-cost cycle. That escapes all traps at once, which FRET (Kolobov et al., 2011) does one by one.
Between evaluations it sweeps, as modified policy iteration does, for about as long as they take.
"""

from libc.math cimport INFINITY, fabs

from ssplan.containers cimport mix
from ssplan.plugins.shared.graph.components cimport component
from ssplan.plugins.shared.graph.view cimport end_choice, first_choice, giving_up, is_inner, q_of, spend
from ssplan.space cimport GIVE_UP, UNDECIDED

from ssplan import tolerances

cdef double LEAST_GAIN = tolerances.LEAST_GAIN
cdef double CLEARLY_WORSE = tolerances.CLEARLY_WORSE, OVERESTIMATE = tolerances.OVERESTIMATE
cdef int PASSES_OVER_TIES = 12
cdef int ROUNDS_BEFORE_DOUBT = 8
# Under a first policy that takes this many steps, rounding would hide most gains.
cdef double TOO_SLOW = 1e10


cdef class PolicyIteration:
    def __init__(self, Monitor monitor not None):
        self.monitor, self.chain, self.reachability = monitor, Chain(monitor), Reachability(monitor)
        self.components, self._envelope = Components(monitor), Components(monitor)

    cdef int run(self, const Graph* graph, States roots) except -1 nogil:
        """Solves the inner states that the roots reach."""
        cdef Py_ssize_t index
        self.graph = self.chain.graph = graph[0]
        self.chain.policy = self.policy.data
        self.reachability.attach(graph)
        for index in range(graph.state_count):
            self.reachability.lost[index] = self.values[index] == INFINITY and not is_inner(graph, index)
        self.components.find(graph, roots, NULL)
        self._envelope.marks.assign(graph.state_count, 0)
        for index in range(self.components.ends.size):
            self.solve_component(component(self.components, index))
            while self.patience > 0 and _try_ties(self, component(self.components, index)):
                self.solve_component(component(self.components, index))
            self._envelope.exclude(component(self.components, index))
        return 0

    cdef int solve_component(self, States span) except -1 nogil:
        cdef double gain = LEAST_GAIN
        cdef Py_ssize_t rounds = 0, sweeps, q_values
        _start_properly(self, span)
        while True:
            q_values = self.q_values
            if not _improve(self, span, gain + self.chain.error):
                return 0
            sweeps = 1 + self.chain.work // (4 * (self.q_values - q_values) + 1)
            while sweeps and span.size > 1 and _improve(self, span, gain + self.chain.error):
                sweeps -= 1
            rounds += 1
            if rounds % ROUNDS_BEFORE_DOUBT == 0 and not _improve(self, span, 1e3 * gain):
                gain *= 10
            if not self.evaluate(span):
                gain *= 10  # only rounding, or overflow, can have led there
                _make_proper(self, span, self.values.data)
                if gain > 1e-6:
                    return 0

    cdef bint evaluate(self, States span) except -1 nogil:
        """Returns whether the policy's cost is finite in all of these states that are no dead ends."""
        cdef Py_ssize_t index
        cdef States part
        cdef bint finite = True
        self.chain.error = self.chain.slowness = self.chain.work = 0
        if span.size > 1:
            self._envelope.find_under(&self.graph, span, self.policy.data)
        for index in range(self._envelope.ends.size if span.size > 1 else 1):
            part = component(self._envelope, index) if span.size > 1 else span
            self.chain.solve(part, self.values.data)
            if self.values[part.states[0]] == INFINITY and not self.reachability.lost[part.states[0]]:
                finite = False
        return finite


cdef int _start_properly(PolicyIteration self, States span) except -1 nogil:
    cdef Array[double] guesses
    cdef int index, state
    for state in span.states[:span.size]:
        guesses.push(self.values[state])
        if self.policy[state] == UNDECIDED:
            _least_q(self, state, &self.policy[state])
    if not self.evaluate(span):
        for index in range(span.size):
            self.values[span.states[index]] = guesses[index]
        if _make_proper(self, span, self.values.data) and self.chain.slowness < TOO_SLOW:
            return 0
    elif self.chain.slowness < TOO_SLOW:
        return 0
    return _make_proper(self, span, NULL)


cdef bint _make_proper(PolicyIteration self, States span, const double* guide) except -1 nogil:
    """Returns what the evaluation of the new policy does."""
    self.reachability.find_dead_ends(span, True)
    self.reachability.find_proper_policy(self.policy.data, guide)
    return self.evaluate(span)


cdef bint _try_ties(PolicyIteration self, States span) except -1 nogil:
    """Evaluates tied choices one by one, since a gain below rounding shows once a long run has added it up.

    One that changes nothing is kept at random: a gain may need several. Returns whether it found one.
    """
    cdef int attempt, state, choice, before
    cdef double value
    cdef bint proper
    for attempt in range(PASSES_OVER_TIES if span.size > 1 else 0):
        for state in span.states[:span.size]:
            for choice in range(first_choice(&self.graph, state), end_choice(&self.graph, state)):
                before, value = self.policy[state], self.values[state]
                if self.patience <= 0:
                    return False
                if choice == before or not (
                    q_of(&self.graph, choice, self.values.data) - value <= CLEARLY_WORSE * fabs(value)
                ):
                    continue
                self.policy[state] = choice
                proper = self.evaluate(span)
                self.patience -= 100 + 8 * self.chain.work
                if proper and self.values[state] < value - OVERESTIMATE * fabs(value):
                    return True
                if not (proper and self.values[state] <= value + LEAST_GAIN * fabs(value)) or (
                    mix(choice + (<long long>attempt << 32)) & 1
                ):
                    self.policy[state] = before
                    self.evaluate(span)
    return False


cdef bint _improve(PolicyIteration self, States span, double gain) except -1 nogil:
    """One sweep, in which a lower value counts at once. Returns whether the policy changed."""
    cdef bint changed = False
    cdef int state, best = GIVE_UP
    cdef double least
    for state in span.states[:span.size]:
        least = _least_q(self, state, &best)
        if least + gain * fabs(least) < self.values[state]:
            changed |= best != self.policy[state]
            self.values[state], self.policy[state] = least, best
    return changed


cdef inline double _least_q(PolicyIteration self, int state, int* best) except? -1 nogil:
    cdef double q, least = giving_up(&self.graph, state)
    cdef int choice, first = first_choice(&self.graph, state), end = end_choice(&self.graph, state)
    best[0] = GIVE_UP
    for choice in range(first, end):
        q = q_of(&self.graph, choice, self.values.data)
        if q < least:
            least, best[0] = q, choice
    self.q_values += end - first
    spend(self.monitor, 1 + end - first)
    return least
