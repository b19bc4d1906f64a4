"""Solves x = c + Px on one strongly connected component of a policy.

Two methods take turns under a budget that doubles, so the better one for this chain decides the time:

- Elimination in post-order, in the form of Grassmann, Taksar and Heyman (1985). It never subtracts, so it
  keeps its relative precision however rarely the component is left.
- Gauss-Seidel sweeps that correct a guess, with the stopping rule of sound value iteration (Quatmann and
  Katoen, 2018).

A chain that defeats both, such as a random walk on a large grid, goes to scipy's sparse LU.
"""

cimport cython
from libc.float cimport DBL_MIN
from libc.math cimport INFINITY, fabs
from libcpp.algorithm cimport pop_heap, push_heap

from ssplan.containers cimport doubles_of, ints_of
from ssplan.monitor cimport tick
from ssplan.space cimport MUST_GO_ON, cost_of, probabilities_of, successors_of

import numpy as np

from ssplan.plugins.shared.process.background import in_background

cdef int FIRST_SWEEPS = 16
cdef int MOST_SWEEPS = 1024
cdef int SWEEPS_PER_STEP = 12  # what a step of elimination is charged, in steps of a sweep
cdef double MOST_CANCELLATION = 100
cdef Py_ssize_t MOST_FILL = 50_000_000


@cython.final
cdef class Chain:
    def __init__(self, SearchSpace space not None, cost_factor, give_up_value, trap_value=INFINITY):
        self.space = space
        self.cost_factor, self.give_up_value, self.trap_value = cost_factor, give_up_value, trap_value
        self.precision = 5e-14

    cdef bint solve(self, Span span, double* values) except -1:
        """Sets the component's `values` from those beyond it. False if it is never left.

        The old values serve as a guess.
        """
        if span.size == 1:
            return _solve_alone(self, span.states[0], values)
        cdef double lowest = INFINITY, highest = -INFINITY
        cdef bint free = _build(self, span, values, &lowest, &highest)
        cdef bint trapped = lowest > highest
        cdef int index
        if trapped or highest == INFINITY or (free and lowest == highest):
            self._solution.assign(span.size, self.trap_value if trapped else highest)
        else:
            self._guesses.clear()
            for index in range(span.size):
                self._guesses.push(values[span.states[index]] if values[span.states[index]] < INFINITY else 0)
            _solve_rows(self)
        for index in range(span.size):
            values[span.states[index]] = self._solution[index]
        return not trapped


cdef inline bint _solve_alone(Chain self, int state, double* values) noexcept:
    cdef int outcome, choice = self.space.nodes[state].policy
    if choice < 0:
        values[state] = self.trap_value if self.space.flags[state] & MUST_GO_ON else self.give_up_value
        return True
    cdef const int* successors = successors_of(self.space, choice)
    cdef const double* probabilities = probabilities_of(self.space, choice)
    cdef double leaving = 0, total = cost_of(self.space, choice) * self.cost_factor
    for outcome in range(self.space.choices[choice].size):
        if successors[outcome] != state:
            leaving += probabilities[outcome]
            total += probabilities[outcome] * values[successors[outcome]]
    values[state] = total / leaving if leaving else self.trap_value
    return leaving > 0


cdef bint _build(Chain self, Span span, const double* values, double* lowest, double* highest) except -1:
    """Writes the equations and the range of the exits' values. Returns whether every step is free."""
    cdef int index, outcome, choice, successor
    cdef double probability
    cdef bint free = True
    cdef Row row
    self._columns.resize(self.space.flags.size, -1)
    self._rows.clear()
    self._entries.clear()
    for index in range(span.size):
        self._columns[span.states[index]] = index
    for index in range(span.size):
        choice = self.space.nodes[span.states[index]].policy
        row = Row(cost_of(self.space, choice) * self.cost_factor, 0, 0)
        free = free and row.constant == 0
        for outcome in range(self.space.choices[choice].size):
            successor = successors_of(self.space, choice)[outcome]
            probability = probabilities_of(self.space, choice)[outcome]
            if self._columns[successor] >= 0:
                self._entries.push(Entry(self._columns[successor], probability))
            else:
                row.leaving += probability
                row.constant += probability * values[successor]
                lowest[0], highest[0] = min(lowest[0], values[successor]), max(highest[0], values[successor])
        row.end = self._entries.size
        self._rows.push(row)
        tick(self.space.monitor, 5)
    for index in range(span.size):
        self._columns[span.states[index]] = -1
    return free


cdef int _solve_rows(Chain self) except -1:
    cdef int sweeps = FIRST_SWEEPS
    self._reduced_rows.clear()
    self._reduced_entries.clear()
    self._dense.assign(self._rows.size, 0)
    self._estimates.clear()
    self._solution.resize(self._rows.size, 0)
    # Small chains, and those that hardly fill in, always get the exact method.
    if _eliminate(self, 20_000 + 4 * self._entries.size):
        return 0
    while not (_iterate(self, sweeps) or _eliminate(self, sweeps * self._entries.size // SWEEPS_PER_STEP)):
        sweeps *= 2
        if sweeps > MOST_SWEEPS:
            return _factorise(self)
    return 0


cdef bint _eliminate(Chain self, Py_ssize_t budget) except -1:
    """Rewrites further rows in terms of later ones alone. Once all are, substitutes back."""
    cdef Py_ssize_t entry, row
    while self._reduced_rows.size < self._rows.size:
        if budget < 0 or self._reduced_entries.size > MOST_FILL:
            return False
        budget -= _reduce_row(self, self._reduced_rows.size)
    cdef double total
    for row in reversed(range(self._rows.size)):
        total = self._reduced_rows[row].constant
        for entry in range(self._reduced_rows[row - 1].end if row else 0, self._reduced_rows[row].end):
            total += self._reduced_entries[entry].probability * (
                self._solution[self._reduced_entries[entry].column]
            )
        self._solution[row] = total
    return True


cdef Py_ssize_t _reduce_row(Chain self, int index) except -1:
    """Returns the work that it took."""
    cdef Row row = self._rows[index]
    cdef Py_ssize_t entry, start, work = 1, first = self._reduced_entries.size
    cdef int column
    cdef double weight
    for entry in range(self._rows[index - 1].end if index else 0, row.end):
        _scatter(self, index, self._entries[entry], 1)
    while self._earlier.size:
        pop_heap(self._earlier.data, self._earlier.data + self._earlier.size)
        column = -self._earlier.pop()
        weight, self._dense[column] = self._dense[column], 0
        row.constant += weight * self._reduced_rows[column].constant
        row.leaving += weight * self._reduced_rows[column].leaving
        start = self._reduced_rows[column - 1].end if column else 0
        for entry in range(start, self._reduced_rows[column].end):
            _scatter(self, index, self._reduced_entries[entry], weight)
        work += 2 + self._reduced_rows[column].end - start
    row.end = self._reduced_entries.size

    cdef double moving_on = row.leaving
    for entry in range(first, row.end):
        column = self._reduced_entries[entry].column
        self._reduced_entries[entry].probability = self._dense[column]
        moving_on += self._dense[column]
        self._dense[column] = 0
    moving_on = max(moving_on, DBL_MIN)
    for entry in range(first, row.end):
        self._reduced_entries[entry].probability /= moving_on
    self._reduced_rows.push(Row(row.constant / moving_on, row.leaving / moving_on, row.end))
    tick(self.space.monitor, work)
    return work


cdef inline int _scatter(Chain self, int index, Entry entry, double weight) except -1:
    """Adds a term to row `index`. Returns to the row's own state are dropped, and made up for by scaling."""
    if entry.column == index:
        return 0
    if self._dense[entry.column] == 0:
        if entry.column > index:
            self._reduced_entries.push(entry)
        else:
            self._earlier.push(-entry.column)
            push_heap(self._earlier.data, self._earlier.data + self._earlier.size)
    self._dense[entry.column] += weight * entry.probability
    return 0


cdef bint _iterate(Chain self, int sweeps) except -1:
    """The ratios of the estimates bound the error of every guess."""
    cdef Py_ssize_t row, entry
    cdef double gathered, left
    cdef Entry term
    cdef int sweep
    if self._estimates.size == 0:
        _find_residuals(self)
        self._estimates.assign(self._rows.size, Estimate(0, 0))
    for sweep in range(1, sweeps + 1):
        entry = 0
        for row in range(self._rows.size):
            gathered, left = self._residuals[row], self._rows[row].leaving
            while entry < self._rows[row].end:
                term = self._entries[entry]
                gathered += term.probability * self._estimates[term.column].gathered
                left += term.probability * self._estimates[term.column].left
                entry += 1
            self._estimates[row] = Estimate(gathered, left)
        tick(self.space.monitor, self._entries.size)
        if sweep % 8 == 0 and _is_precise(self):
            return True
    return False


cdef int _find_residuals(Chain self) except -1:
    cdef Py_ssize_t row, entry = 0
    cdef double residual
    cdef Entry term
    self._residuals.clear()
    for row in range(self._rows.size):
        residual = self._rows[row].constant - self._rows[row].leaving * self._guesses[row]
        while entry < self._rows[row].end:
            term = self._entries[entry]
            residual += term.probability * (self._guesses[term.column] - self._guesses[row])
            entry += 1
        self._residuals.push(residual)
    return 0


cdef bint _is_precise(Chain self) noexcept:
    cdef double staying, lowest = INFINITY, highest = -INFINITY
    cdef Estimate estimate
    cdef Py_ssize_t row
    for row in range(self._rows.size):
        estimate = self._estimates[row]
        if estimate.left == 0:
            return False
        lowest = min(lowest, estimate.gathered / estimate.left)
        highest = max(highest, estimate.gathered / estimate.left)
    for row in range(self._rows.size):
        staying = max(1 - self._estimates[row].left, 0)
        self._solution[row] = self._guesses[row] + self._estimates[row].gathered + staying * highest
        if staying * (highest - lowest) > self.precision * fabs(self._solution[row]):
            return False
        if fabs(self._guesses[row]) > MOST_CANCELLATION * fabs(self._solution[row]):
            _start_over(self)
            return False
    return True


cdef void _start_over(Chain self) noexcept:
    """Drops the guesses, whose rounding would show in values that are much smaller."""
    cdef Py_ssize_t row
    for row in range(self._rows.size):
        self._guesses[row], self._residuals[row] = 0, self._rows[row].constant
        self._estimates[row] = Estimate(0, 0)


cdef int _factorise(Chain self) except -1:
    from scipy.sparse import csr_array, diags_array
    from scipy.sparse.linalg import spsolve

    self._reduced_entries.release()
    cdef Py_ssize_t index, size = self._rows.size
    starts, columns = np.zeros(size + 1, np.int32), np.empty(self._entries.size, np.int32)
    constants, probabilities = np.empty(size), np.empty(self._entries.size)
    cdef int* starts_data = ints_of(starts)
    cdef int* columns_data = ints_of(columns)
    cdef double* constants_data = doubles_of(constants)
    cdef double* probabilities_data = doubles_of(probabilities)
    for index in range(size):
        starts_data[index + 1], constants_data[index] = self._rows[index].end, self._rows[index].constant
    for index in range(self._entries.size):
        columns_data[index] = self._entries[index].column
        probabilities_data[index] = self._entries[index].probability
    matrix = diags_array(np.ones(size)) - csr_array((probabilities, columns, starts), shape=(size, size))
    solution = in_background(self.space.monitor, lambda: spsolve(matrix.tocsc(), constants))
    cdef const double* solution_data = doubles_of(solution)
    for index in range(size):
        self._solution[index] = solution_data[index]
    return 0
