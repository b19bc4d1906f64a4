"""The sweeps of modified policy iteration over a `Table`. _modified.py decides which to make."""

cimport cython
from libc.math cimport INFINITY, fabs

from ssplan.containers cimport Array, doubles_of, ints_of
from ssplan.monitor cimport Monitor, tick
from ssplan.space cimport GIVE_UP, UNDECIDED

import numpy as np

cdef enum:
    BLOCK = 4096  # states between ticks


# Rows of x = cost + Σ probability · x[successor].
cdef struct Rows:
    const int* starts
    const int* ends
    const double* costs
    const int* successors
    const double* probabilities


@cython.final
cdef class Sweeps:
    """Holds the values and the policy, which has a choice for each state, or -1 where it has none."""

    cdef readonly object values, policy
    cdef readonly Py_ssize_t q_values, terms
    cdef object _table, _spare
    cdef Monitor _monitor
    cdef Py_ssize_t _size, _block_work
    cdef double _discount, _resting_cost, _give_up_cost
    cdef const int* _choice_starts
    cdef Rows _choices
    # The policy's own rows, side by side and with the discount in their probabilities.
    cdef Array[int] _starts, _ends, _successors
    cdef Array[int] _extracted  # the policy that they are of
    cdef bint _solves_self_loops
    cdef Array[double] _costs, _probabilities

    def __init__(self, table, double give_up_cost, Monitor monitor not None):
        self._table, self._monitor, self._size = table, monitor, len(table.goals)
        self._discount, self._resting_cost = table.discount, table.resting_cost
        self._give_up_cost = give_up_cost
        self._block_work = 1 + min(BLOCK, self._size) * len(table.successors) // (4 * self._size)
        self._choice_starts = ints_of(table.choice_starts)
        self._choices = Rows(
            ints_of(table.outcome_starts), ints_of(table.outcome_starts) + 1, doubles_of(table.costs),
            ints_of(table.successors), doubles_of(table.probabilities),
        )
        self.values, self._spare = np.zeros(self._size), np.empty(self._size)
        self.policy = np.empty(self._size, np.int32)

    def improve(self):
        """A Jacobi sweep of Bellman backups. Returns the least and the greatest change of a value."""
        cdef const double* values = doubles_of(self.values)
        cdef double* updated = doubles_of(self._spare)
        cdef int* policy = ints_of(self.policy)
        cdef Rows rows = self._choices
        cdef double q, least, lowest = INFINITY, highest = -INFINITY, discount = self._discount
        cdef Py_ssize_t state, choice, best, first, end
        for state in range(self._size):
            first, end = self._choice_starts[state], self._choice_starts[state + 1]
            least, best = self._give_up_cost, GIVE_UP
            if first == end:
                least = self._resting_cost + discount * values[state]
            for choice in range(first, end):
                q = rows.costs[choice] + discount * _backup(rows, choice, 0, values)
                best = choice if q < least else best
                least = min(q, least)
            updated[state], policy[state] = least, best
            lowest, highest = min(lowest, least - values[state]), max(highest, least - values[state])
            if state % BLOCK == 0:
                tick(self._monitor, self._block_work)
        self.values, self._spare = self._spare, self.values
        self.q_values += self._choice_starts[self._size]
        return lowest, highest

    def improve_in_place(self, bint backwards):
        """A Gauss-Seidel sweep that solves self-loops. Returns the greatest change, and the sum of all."""
        cdef double* values = doubles_of(self.values)
        cdef int* policy = ints_of(self.policy)
        cdef Rows rows = self._choices
        cdef double q, least, staying, old, greatest = 0, total = 0, discount = self._discount
        cdef Py_ssize_t index, state, choice, outcome, best, first, end
        for index in range(self._size):
            state = self._size - 1 - index if backwards else index
            first, end = self._choice_starts[state], self._choice_starts[state + 1]
            least, best, old = self._give_up_cost, GIVE_UP, values[state]
            if first == end:
                least = self._resting_value()
            values[state] = 0
            for choice in range(first, end):
                q, staying = 0, 0
                for outcome in range(rows.starts[choice], rows.starts[choice + 1]):
                    q += rows.probabilities[outcome] * values[rows.successors[outcome]]
                    if rows.successors[outcome] == state:
                        staying = rows.probabilities[outcome]
                q = rows.costs[choice] + discount * q
                if staying:
                    q /= 1 - discount * staying
                best = choice if q < least else best
                least = min(q, least)
            values[state], policy[state] = least, best
            greatest, total = max(greatest, fabs(least - old)), total + fabs(least - old)
            if index % BLOCK == 0:
                tick(self._monitor, self._block_work)
        self.q_values += self._choice_starts[self._size]
        return greatest, total

    def extract_policy(self, bint solving_self_loops):
        """Copies the rows of the choices that have changed, for `evaluate` and `evaluate_in_place`."""
        cdef const int* policy = ints_of(self.policy)
        cdef Py_ssize_t state
        if self._extracted.size == 0:
            self._make_room()
        cdef bint afresh = self._solves_self_loops != solving_self_loops
        self._solves_self_loops = solving_self_loops
        for state in range(self._size):
            if afresh or policy[state] != self._extracted[state]:
                self._extract_row(state, policy[state])
        tick(self._monitor, self.terms // 8)

    cdef int _make_room(self) except -1:
        """Gives each state a row as long as its longest, so that a change of policy moves nothing."""
        cdef Py_ssize_t state, choice, longest
        cdef const int* starts = self._choices.starts
        cdef int* own = self._starts.extend(self._size + 1)
        own[0] = 0
        for state in range(self._size):
            longest = 1
            for choice in range(self._choice_starts[state], self._choice_starts[state + 1]):
                longest = max(longest, starts[choice + 1] - starts[choice])
            own[state + 1] = own[state] + longest
        self._ends.extend(self._size)
        self._costs.extend(self._size)
        self._successors.extend(own[self._size])
        self._probabilities.extend(own[self._size])
        self._extracted.assign(self._size, UNDECIDED)
        self.terms = own[self._size] + self._size
        return 0

    cdef inline void _extract_row(self, int state, int choice) noexcept:
        cdef Rows rows = self._choices
        cdef Py_ssize_t outcome, entry = self._starts[state]
        cdef int* successors = self._successors.data
        cdef double* probabilities = self._probabilities.data
        cdef double cost = self._give_up_cost, scale = 1
        if choice >= 0:
            for outcome in range(rows.starts[choice], rows.starts[choice + 1]):
                if self._solves_self_loops and rows.successors[outcome] == state:
                    scale = 1 / (1 - self._discount * rows.probabilities[outcome])
                else:
                    successors[entry] = rows.successors[outcome]
                    probabilities[entry] = self._discount * rows.probabilities[outcome]
                    entry += 1
            for outcome in range(self._starts[state], entry if scale != 1 else 0):
                probabilities[outcome] *= scale
            cost = rows.costs[choice] * scale
        elif self._choice_starts[state] == self._choice_starts[state + 1]:
            successors[entry], probabilities[entry] = state, self._discount
            entry += not self._solves_self_loops
            cost = self._resting_value() if self._solves_self_loops else self._resting_cost
        self._costs[state], self._ends[state], self._extracted[state] = cost, entry, choice

    def evaluate(self):
        """A Jacobi sweep under the policy. Returns the span of the changes."""
        cdef const double* values = doubles_of(self.values)
        cdef double* updated = doubles_of(self._spare)
        cdef Rows rows = self._policy_rows()
        cdef double value, lowest = INFINITY, highest = -INFINITY
        cdef Py_ssize_t state
        for state in range(self._size):
            updated[state] = value = _backup(rows, state, rows.costs[state], values)
            lowest, highest = min(lowest, value - values[state]), max(highest, value - values[state])
        self.values, self._spare = self._spare, self.values
        self.q_values += self._size
        tick(self._monitor, self.terms // 8)
        return highest - lowest

    def evaluate_in_place(self, bint backwards):
        """A Gauss-Seidel sweep under the policy. Returns the greatest change, and the sum of all."""
        cdef double* values = doubles_of(self.values)
        cdef Rows rows = self._policy_rows()
        cdef double value, change, greatest = 0, total = 0
        cdef Py_ssize_t index, state
        for index in range(self._size):
            state = self._size - 1 - index if backwards else index
            value = _backup(rows, state, rows.costs[state], values)
            change, values[state] = fabs(value - values[state]), value
            greatest, total = max(greatest, change), total + change
        self.q_values += self._size
        tick(self._monitor, self.terms // 8)
        return greatest, total

    cdef inline Rows _policy_rows(self) noexcept:
        return Rows(
            self._starts.data, self._ends.data, self._costs.data, self._successors.data,
            self._probabilities.data,
        )

    cdef inline double _resting_value(self) noexcept:
        return self._resting_cost / (1 - self._discount) if self._resting_cost else 0


cdef inline double _backup(Rows rows, Py_ssize_t row, double total, const double* values) noexcept:
    """Adds the row's expected value to `total`. Short rows, which are the usual ones, need no loop."""
    cdef Py_ssize_t index = 0, size = rows.ends[row] - rows.starts[row]
    cdef const int* to = rows.successors + rows.starts[row]
    cdef const double* p = rows.probabilities + rows.starts[row]
    while size - index > 4:
        total += (p[index] * values[to[index]] + p[index + 1] * values[to[index + 1]]) + (
            p[index + 2] * values[to[index + 2]] + p[index + 3] * values[to[index + 3]]
        )
        index += 4
    to, p, size = to + index, p + index, size - index
    if size == 3:
        return (total + p[0] * values[to[0]]) + (p[1] * values[to[1]] + p[2] * values[to[2]])
    if size == 1:
        return total + p[0] * values[to[0]]
    if size == 2:
        return total + p[0] * values[to[0]] + p[1] * values[to[1]]
    if size == 4:
        total += p[0] * values[to[0]] + p[1] * values[to[1]]
        return total + (p[2] * values[to[2]] + p[3] * values[to[3]])
    return total
