"""A state's actions, all or one at a time. Without self-loops, a plan can rely on a slow but sure action."""

cimport cython

from ssplan.monitor cimport tick
from ssplan.native.task_view cimport listed, view_of
from ssplan.ssp cimport FurtherCost


@cython.final
cdef class Moves:
    def __init__(self, SSP ssp, double cost_scale, weights, Monitor monitor):
        self.ssp, self._cost_scale, self._monitor = ssp, cost_scale, monitor
        self._transitions, self._expanded = Transitions(), -1
        for name in ssp.cost_names:
            self._weights.push(weights.get(name, 0.0))
        if type(ssp) is GroundSSP and not weights:
            self._ground, self._task = ssp, view_of(ssp.task)

    cdef bint is_quick(self) noexcept:
        """Whether `find` is much quicker than `find_all`."""
        return self._ground is not None

    cdef int find_all(self, int state) except -1:
        _expand(self, state)
        cdef Py_ssize_t index
        for index in range(self._transitions.actions.size):
            _copy(self, state, index)
        return 0

    cdef bint find(self, int state, int action) except -1:
        """Returns whether the action applies in the state, and can leave it."""
        cdef Py_ssize_t index
        if self._ground is not None:
            return _apply(self, state, action)
        _expand(self, state)
        for index in range(self._transitions.actions.size):
            if self._transitions.actions[index] == action:
                _copy(self, state, index)
                break
        return self.found.size > 0


cdef int _expand(Moves self, int state) except -1:
    cdef Transitions transitions = self._transitions
    cdef FurtherCost further
    cdef Py_ssize_t index
    self.found.clear()
    self.outcomes.clear()
    if state == self._expanded:
        return tick(self._monitor, 5 + transitions.actions.size // 8)
    self._expanded = -1
    transitions.clear()
    self.ssp.expand(state, transitions)
    for index in range(transitions.costs.size):
        transitions.costs[index] *= self._cost_scale
    for further in transitions.further_costs.data[:transitions.further_costs.size]:
        if further.which < self._weights.size:
            transitions.costs[further.position] += self._weights[further.which] * further.amount
    self._expanded = state
    return tick(self._monitor, 50 + 15 * transitions.successors.size)


cdef int _copy(Moves self, int state, Py_ssize_t index) except -1:
    cdef Transitions transitions = self._transitions
    cdef Py_ssize_t outcome, first = self.outcomes.size
    for outcome in range(transitions.ends[index - 1] if index else 0, transitions.ends[index]):
        if transitions.successors[outcome] != state:
            self.outcomes.push(Outcome(transitions.successors[outcome], transitions.probabilities[outcome]))
    return _close(self, transitions.actions[index], transitions.costs[index], first)


cdef bint _apply(Moves self, int state, int action) except -1:
    cdef GroundSSP ssp = self._ground
    cdef const int* facts = ssp.facts(state)
    cdef Py_ssize_t index
    cdef int fact, successor
    self.found.clear()
    self.outcomes.clear()
    for fact in listed(self._task.preconditions, action):
        if facts[self._task.fact_variables[fact]] != fact:
            return False
    if self._task.precondition_formulas[action] >= 0:
        applicable = ssp.applicable_actions(state)
        tick(self._monitor, 50 + 10 * len(applicable))
        if action not in applicable:
            return False
    cdef double cost = self._cost_scale * ssp.apply(state, action, &self._words, &self._chances)
    for index in range(self._chances.size):
        successor = ssp.number(&self._words[index * ssp.registry.width])
        if successor != state:
            self.outcomes.push(Outcome(successor, self._chances[index]))
    _close(self, action, cost, 0)
    tick(self._monitor, 20 + 15 * self._chances.size)
    return self.found.size > 0


cdef int _close(Moves self, int action, double cost, Py_ssize_t first) except -1:
    cdef double leaving = 0
    cdef Py_ssize_t index
    for index in range(first, self.outcomes.size):
        leaving += self.outcomes[index].probability
    for index in range(first, self.outcomes.size):
        self.outcomes[index].probability /= leaving
    if leaving > 0:
        self.found.push(Move(action, first, self.outcomes.size, cost / leaving))
    return 0
