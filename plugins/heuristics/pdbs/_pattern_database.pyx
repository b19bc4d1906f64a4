"""A probability-aware pattern database (Klößner and Hoffmann, SoCS 2021): a projection, solved.

Projections are full of free cycles, in which value iteration from below would stick, so this one comes from
above. An iterate from above bounds nothing, though. So each update of a random transition overshoots a
little, and the iteration goes on until no transition is left whose cost is less than its expected decrease
in value. Values with that property are lower bounds however they were found.
"""

cimport cython
from libc.math cimport INFINITY, fabs, nextafter

import numpy as np

from ssplan.containers cimport doubles_of, ints_of
from ssplan.plugins.heuristics.pdbs._abstract_operators cimport AbstractOperators
from ssplan.plugins.heuristics.pdbs._projection cimport outcome_count
from ssplan.plugins.shared.containers.lists cimport IntLists, every, first, last, length, members

from ssplan.plugins.heuristics.pdbs._lookup_tables import UNKNOWN, LookupTable

# Where values fall slowly, the overshoot grows after this many sweeps. That weakens them but ends the loop.
cdef int EXACT_SWEEPS = 200
cdef double OVERSHOOT_GROWTH = 1.1
cdef int PLAIN_SWEEPS = 3  # before the first extrapolation
cdef double UNEVENNESS = 0.003  # how far two ratios of convergence may differ and count as geometric
cdef double DAMPING = 0.95

# The bits of `stale`: which backups a state has not had since a successor's value fell.
cdef enum:
    ANY_CHOICE = 1
    BEST_CHOICE = 2


cdef int price_operators(AbstractOperators operators, const double* costs, Array[double]& prices) except -1:
    """Each operator costs the least of its actions' costs."""
    cdef int index, operator
    prices.assign(operators.count, INFINITY)
    for index in range(operators.actions.size):
        for operator in members(operators.cases, index):
            prices[operator] = min(prices[operator], costs[operators.actions[index]])
    return 0


@cython.final
cdef class PatternDatabase:
    """`costs` is by action. Giving up costs `cap`, which is finite; a dead end is worth `dead_value`."""

    def __init__(self, Projection projection, costs, double cap, double dead_value, double overshoot):
        cdef AbstractOperators operators = projection.operators
        cdef int index, state
        self.projection = projection
        price_operators(operators, doubles_of(costs), self.operator_costs)
        projection.analysis.spend(100 + operators.actions.size // 3 + projection.state_count // 4)
        for state in range(projection.state_count):
            self.values.push(0 if projection.is_goal[state] else dead_value)
        for state in every(projection.components):
            self.values[state] = cap
        self.choices.assign(projection.state_count, -1)
        cdef Array[char] stale
        stale.assign(projection.state_count, ANY_CHOICE | BEST_CHOICE)
        # Only cycles need an overshoot, and without costs it would break the ties among safest actions.
        cdef double acyclic_overshoot = overshoot if costs.any() else 0
        for index in range(projection.components.count):
            is_cycle = length(projection.components, index) > 1
            self._solve(index, stale.data, overshoot if is_cycle else acyclic_overshoot)

    cdef int _solve(self, int component, char* stale, double overshoot) except -1:
        """Most sweeps try only each state's best transition so far, as in modified policy iteration."""
        cdef Projection projection = self.projection
        cdef IntLists predecessors = projection.predecessors, transitions = projection.transitions
        cdef int state, parent, start, end, sweeps = 0, size = length(projection.components, component)
        cdef Array[double] history
        cdef Py_ssize_t work
        cdef bint changed = True, is_full = False
        if size == 1:
            state = first(projection.components, component)[0]
            self._backup(state, transitions.starts[state], transitions.starts[state + 1], overshoot)
            return projection.analysis.spend(2 + length(transitions, state) // 4)
        while changed or not is_full:
            is_full = not changed or sweeps < PLAIN_SWEEPS or history.size == 0
            changed, work = False, size // 8
            for state in members(projection.components, component):
                if not stale[state] & (ANY_CHOICE if is_full else BEST_CHOICE):
                    continue
                start, end = transitions.starts[state], transitions.starts[state + 1]
                if is_full or self.choices[state] < 0:
                    stale[state] = 0
                else:
                    stale[state] = ANY_CHOICE
                    start, end = self.choices[state], self.choices[state] + 1
                work += 2 + (end - start) // 4
                if self._backup(state, start, end, overshoot):
                    changed = True
                    work += 2 + length(predecessors, state) // 8
                    for parent in members(predecessors, state):
                        stale[parent] = ANY_CHOICE | BEST_CHOICE
            sweeps += 1
            if sweeps > PLAIN_SWEEPS:
                for state in members(projection.components, component):
                    history.push(self.values[state])
                work += size // 4
            if history.size == 4 * size:
                self._extrapolate(component, history.data, stale)
                history.clear()
            if sweeps > EXACT_SWEEPS:
                overshoot *= OVERSHOOT_GROWTH
            projection.analysis.spend(work)
        return 0

    cdef void _extrapolate(self, int component, const double* history, char* stale) noexcept:
        """Damped Aitken extrapolation of geometrically converging values. Overshoot only weakens them."""
        cdef int state, parent, size = length(self.projection.components, component)
        cdef double early, middle, late, ratio
        for state in members(self.projection.components, component):
            early, middle = history[0] - history[size], history[size] - history[2 * size]
            late = history[2 * size] - history[3 * size]
            history += 1
            if not early > middle > late > 0:
                continue
            ratio = late / middle
            if fabs(ratio - middle / early) < UNEVENNESS * (1 - ratio) * (1 - ratio):
                self.values[state] = max(self.values[state] - DAMPING * late * ratio / (1 - ratio), 0.0)
                for parent in members(self.projection.predecessors, state):
                    stale[parent] = ANY_CHOICE | BEST_CHOICE

    cdef inline bint _backup(self, int state, int position, int end, double overshoot) noexcept:
        """A Bellman backup on differences of values, which sees a decrease far below their rounding."""
        cdef const int* outcome_starts = self.projection.operators.outcome_starts.data
        cdef const int* items = self.projection.transitions.items.data
        cdef const double* values = self.values.data
        cdef const double* probabilities
        cdef const int* successors
        cdef int operator, count, index
        cdef double value = values[state], decrease, lowest, leaving, rest, spread, q_value
        while position < end:
            operator, successors = items[position], items + position + 1
            count = outcome_starts[operator + 1] - outcome_starts[operator]
            probabilities = self.projection.operators.probabilities.data + outcome_starts[operator]
            decrease = 0
            for index in range(count):
                if successors[index] != state:
                    decrease += probabilities[index] * (value - values[successors[index]])
            if decrease > self.operator_costs[operator]:
                lowest, leaving, spread = INFINITY, 0, 0
                for index in range(count):
                    if successors[index] != state:
                        lowest = min(lowest, values[successors[index]])
                        leaving += probabilities[index]
                for index in range(count):
                    if successors[index] != state:
                        spread += probabilities[index] * (values[successors[index]] - lowest)
                rest = (self.operator_costs[operator] + spread) / leaving
                if spread > 0:
                    rest = max(rest * (1 - 1e-14) - overshoot, 0.0)
                q_value = lowest + rest
                if q_value - lowest > rest:
                    q_value = nextafter(q_value, 0)
                if q_value < value:
                    value, self.choices[state] = q_value, position
            position += 1 + count
        if value == values[state]:
            return False
        self.values[state] = value
        return True

    def value(self, facts):
        """The value of the state with these facts; 0 if the projection does not reach it."""
        cdef int state = self.projection.state_of(ints_of(facts))
        return self.values[state] if state >= 0 else 0.0

    def mean_value(self, states):
        """The mean of `value` over rows of facts."""
        cdef const int* facts = ints_of(states)
        cdef Py_ssize_t index, count = len(states), width = states.shape[1]
        cdef double total = 0
        cdef int state
        for index in range(count):
            state = self.projection.state_of(facts + index * width)
            total += self.values[state] if state >= 0 else 0
        self.projection.analysis.spend(count)
        return total / count

    def largest_value(self):
        """The largest finite value, which is all that these values need of the cost of giving up."""
        cdef double value, largest = 0
        for value in self.values.data[:self.values.size]:
            if largest < value < INFINITY:
                largest = value
        return largest

    def needed_penalty(self):
        """The least cost of giving up, in dead ends too, under which the other states keep their values."""
        cdef Projection projection = self.projection
        cdef AbstractOperators operators = projection.operators
        cdef const int* transition
        cdef Array[char] is_dead
        cdef int state, operator, index
        cdef double needed = 0, shortfall, risk, probability
        for state in range(projection.state_count):
            is_dead.push(not projection.is_goal[state])
        for state in every(projection.components):
            is_dead[state], needed = False, max(needed, self.values[state])
        for state in every(projection.components):
            transition = first(projection.transitions, state)
            projection.analysis.spend(1 + length(projection.transitions, state) // 4)
            while transition < last(projection.transitions, state):
                operator, risk = transition[0], 0
                shortfall = -self.operator_costs[operator]
                for index in range(outcome_count(operators, operator)):
                    probability = operators.probabilities[operators.outcome_starts[operator] + index]
                    if is_dead[transition[1 + index]]:
                        risk += probability
                    else:
                        shortfall += probability * (self.values[state] - self.values[transition[1 + index]])
                if risk > 0:
                    needed = max(needed, self.values[state] + shortfall / risk)
                transition += 1 + outcome_count(operators, operator)
        return needed

    def saturate(self, costs):
        """Takes from `costs` what these values need of them (Klößner et al., ICAPS 2022).

        That is the most by which an action is expected to lower the value. It can be negative.
        """
        cdef Projection projection = self.projection
        cdef AbstractOperators operators = projection.operators
        cdef double* action_costs = doubles_of(costs)
        cdef const int* transition
        cdef Array[double] needs
        cdef int state, operator, index, count, action
        cdef double decrease
        needs.assign(operators.count, -INFINITY)
        for state in range(projection.state_count):
            transition = first(projection.transitions, state)
            projection.analysis.spend(1 + length(projection.transitions, state) // 4)
            while self.values[state] < INFINITY and transition < last(projection.transitions, state):
                operator, decrease = transition[0], 0
                count = outcome_count(operators, operator)
                for index in range(count):
                    decrease += operators.probabilities[operators.outcome_starts[operator] + index] * (
                        self.values[state] - self.values[transition[1 + index]]
                    )
                needs[operator] = max(needs[operator], decrease)
                transition += 1 + count
        for index in range(operators.actions.size):
            decrease = -INFINITY
            for operator in members(operators.cases, index):
                decrease = max(decrease, needs[operator])
            action = operators.actions[index]
            action_costs[action] = max(action_costs[action] - decrease, 0.0)

    def table(self):
        cdef Projection projection = self.projection
        result = np.full(projection.table_size, UNKNOWN)
        cdef double* table = doubles_of(result)
        cdef int state
        for state in range(projection.state_count):
            table[projection.ranks[state]] = 0 if projection.is_goal[state] else INFINITY
        for state in every(projection.components):
            table[projection.ranks[state]] = self.values[state]
        projection.analysis.spend(200 + projection.table_size // 4)
        return LookupTable(projection.pattern, result)
