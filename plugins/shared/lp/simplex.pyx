"""A dual simplex that keeps its basis while the right-hand side changes.

The program is min c·x with Ax - s = b, x ≥ 0, s ≥ 0 and c ≥ 0. Variables are numbered with the columns
first, then each row's surplus. The basis of all surpluses is dual feasible, and a basis stays so whatever b
is. So a solve starts where the last one ended, and every step has a lower bound: the duals times b.

The basis's inverse is explicit. Its column for a row whose surplus is basic is a unit vector, so only those
of the other, *tight* rows are stored, each in a *slot*. Memory and the time of a pivot thus go with the
number of tight rows and the entries of A in them.

The reduced costs are updated from A and the very step that the duals take. They therefore show how far the
duals are from feasible however inexact the inverse is, and the bound is lowered by a margin for that. They
are recomputed at intervals, and the basis is rebuilt from the surpluses when the error has grown.

A violation lowers the optimum once for each unit of x at the true optimum, which is unknown. That is taken to
be near the basic solution only while the program is well conditioned: rare events, and long chains of common
ones, show as numbers of very different sizes in the tableau. Past that point the duals are shrunk until each
column's cost covers its violation. A free column covers none, so a program that has one takes no such step.
"""

cimport cython
from libc.math cimport INFINITY, fabs
from libc.string cimport memcpy
from libcpp.algorithm cimport sort

from ssplan.monitor cimport tick
from ssplan.plugins.shared.lp.linear_program cimport SparseMatrix

cdef double FEASIBLE = -1e-10  # a basic value above this is not negative
cdef double NEGLIGIBLE = 1e-13  # what cancellation leaves of an entry
cdef double SMALLEST_PIVOT = 1e-9
cdef double PRICING_ERROR = 2e-15  # of a reduced cost, relative to the largest dual
cdef double TOLERATED_VIOLATION = 1e-13  # likewise
# Ratios of entries in the tableau. One below the smallest pivot cannot be told from rounding noise, but a
# product of probabilities that gets so small passes through ill-conditioned ratios first.
cdef double WELL_CONDITIONED = 1e3
cdef double ILL_CONDITIONED = 1e5
cdef double ALL_BUT_EQUAL = 1e-7
cdef double REAL_ERROR = 1e-11  # relative; more than rounding explains
cdef int PIVOTS_BETWEEN_VERIFICATIONS = 128
cdef Py_ssize_t CACHED_ENTRIES = 1 << 17
cdef Py_ssize_t MAX_INVERSE_ENTRIES = 1 << 26
cdef Py_ssize_t MAX_INVERSE_ENTRIES_ON_ALLOWANCE = 1 << 22


@cython.final
cdef class DualSimplex:
    """Starts with b = 0. A solve that fails goes to HiGHS.

    With an `allowance`, a solve that fails, or runs out of work or memory, returns the bound that it has.
    The next one goes on from there.
    """

    def __init__(self, LinearProgram program, Monitor monitor):
        self.program, self._monitor = program, monitor
        self._height, self._width = program.rows.count, program.columns.count
        self._stride = self._height | 1  # a power of two would put a whole row into one cache set
        self.pivot_limit = 1000 + 50 * self._height
        self._demands.assign(self._height, 0)
        self._dense_column.assign(self._height, 0)
        self._dense_row.assign(self._width, 0)
        self._is_touched.assign(self._width, False)
        self._touched.assign(self._width + 1, 0)
        self._restart()
        self.restarts = 0

    def minimum(self, demands):
        """Solves for the right-hand side `demands`, by row as given to the program."""
        for row, demand in enumerate(demands):
            if self.program.row_numbers[row] >= 0:
                self.set_demand(self.program.row_numbers[row], demand)
        return self.solve()

    cdef void set_demand(self, int row, double demand) noexcept:
        if demand != self._demands[row]:
            self._add_inverse_column(row, demand - self._demands[row], self._values.data)
            self._demands[row] = demand

    cdef double solve(self) except -1:
        """A lower bound on the optimum that is short of it only by rounding; infinity if there is none."""
        cdef int position, choice, stalled = 0
        cdef Py_ssize_t _attempt, before, start = self.work
        cdef Py_ssize_t room = MAX_INVERSE_ENTRIES_ON_ALLOWANCE if self.allowance else MAX_INVERSE_ENTRIES
        cdef Entry entering
        cdef double step
        cdef bint careful
        if self._condition > ILL_CONDITIONED and self.program.has_free_columns:
            self._restart()
        for _attempt in range(self.pivot_limit):
            before = self.work
            # Bland's rule cannot cycle, but is slow.
            careful = stalled > 100 + 2 * self._height
            position = self._choose_leaving(careful)
            if position < 0:
                return self._bound(0)
            if 0 < self.allowance < self.work - start:
                break
            self._price(position)
            if self.program.has_free_columns and (self._condition > ILL_CONDITIONED or _converges(self)):
                self._condition = INFINITY
                self._move_duals(0)
                break
            choice = self._choose_entering(careful)
            if choice < 0 or (self._tight_rows.size + 1) * self._stride > room:
                self._move_duals(0)
                if choice < 0 and self._proves_infeasibility():
                    if self.program.has_free_columns:
                        self._bound(self._height)
                    return INFINITY
                break
            entering = self._candidates[choice]
            if entering.index < self._width:
                step = max(self._reduced_costs[entering.index], 0.0) / entering.value
            else:
                step = self.duals[entering.index - self._width] / entering.value
            stalled = stalled + 1 if step <= PRICING_ERROR * self._magnitude else 0
            self._move_duals(step)
            self.pivots += 1
            if not self._exchange(position, entering.index, -entering.value):
                self._restart()
            elif self.pivots % PIVOTS_BETWEEN_VERIFICATIONS == 0:
                self._verify()
            tick(self._monitor, self.work - before)
        if self.allowance or self.program.has_free_columns:
            return self._bound(self._height)
        return self._fall_back()

    cdef int _restart(self) except -1:
        cdef int row, column
        self.restarts += 1
        self._tight_rows.clear()
        self._inverse.clear()
        self._slots.assign(self._height, -1)
        self.duals.assign(self._height, 0)
        self._positions.assign(self._width + self._height, -1)
        self._basis.clear()
        self._values.clear()
        self._reduced_costs.clear()
        for row in range(self._height):
            self._basis.push(self._width + row)
            self._positions[self._width + row] = row
            self._values.push(-self._demands[row])
        for column in range(self._width):
            self._reduced_costs.push(self.program.costs[column])
        self._violation = self._magnitude = self.margin = 0
        self._condition = self.shrinkage = 1
        return 0

    cdef int _verify(self) except -1:
        """Recomputes what pivots update, and measures the error."""
        cdef SparseMatrix rows = self.program.rows
        cdef double* reduced = self._reduced_costs.data
        cdef int row, column, entry
        cdef double dual, violation = 0, slack = 0
        for column in range(self._width):
            reduced[column] = self.program.costs[column]
        self._magnitude = 0
        self._values.assign(self._height, 0)
        for row in range(self._height):
            if self._demands[row] != 0:
                self._add_inverse_column(row, self._demands[row], self._values.data)
            dual = self.duals[row]
            if dual > 0:
                self._magnitude = max(self._magnitude, dual)
                self.work += (rows.starts[row + 1] - rows.starts[row]) // 8
                for entry in range(rows.starts[row], rows.starts[row + 1]):
                    reduced[rows.items[entry]] -= dual * rows.values[entry]
        for column in range(self._width):
            violation = max(violation, -reduced[column])
        for column in self._basis.data[:self._height]:
            if column < self._width:
                slack = max(slack, reduced[column])
        self._violation = violation
        self.work += self._width // 8
        if max(violation, slack / 100) > TOLERATED_VIOLATION * self._magnitude:
            self._restart()
        return 0

    cdef inline void _add_inverse_column(self, int row, double factor, double* target) noexcept:
        cdef const double* column
        cdef int position
        if self._slots[row] < 0:
            target[self._positions[self._width + row]] -= factor
            return
        column = self._inverse.data + <Py_ssize_t>self._slots[row] * self._stride
        for position in range(self._height):
            target[position] += factor * column[position]
        self.work += self._height // 24

    cdef int _choose_leaving(self, bint careful) noexcept:
        """The position of a negative basic value, by the steepest edge; -1 at an optimum."""
        cdef const double* values = self._values.data
        cdef const double* inverse
        cdef int position, best = -1
        cdef Py_ssize_t slot
        cdef double norm, score, best_score = -INFINITY
        self.work += 2 + self._height // 20
        for position in range(self._height):
            if values[position] >= FEASIBLE:
                continue
            if careful:
                score = -self._basis[position]
            else:
                norm = self._basis[position] >= self._width
                inverse = self._inverse.data + position
                for slot in range(self._tight_rows.size):
                    norm += inverse[slot * self._stride] * inverse[slot * self._stride]
                score = values[position] * values[position] / norm
                self.work += self._tight_rows.size // (10 if self._inverse.size < CACHED_ENTRIES else 2)
            if score > best_score:
                best, best_score = position, score
        return best

    cdef int _price(self, int position) except -1:
        """Computes the position's row of the inverse and of the tableau, and the variables that may enter."""
        cdef SparseMatrix rows = self.program.rows
        cdef const int* columns = rows.items.data
        cdef const double* coefficients = rows.values.data
        cdef double* dense = self._dense_row.data
        cdef char* is_touched = self._is_touched.data
        cdef int* touched = self._touched.data
        cdef int entry, column, count = 0
        cdef Py_ssize_t slot
        cdef Entry weight
        cdef double value
        self._inverse_row.clear()
        self._candidates.clear()
        for slot in range(self._tight_rows.size):
            value = self._inverse[slot * self._stride + position]
            if value != 0:
                self._inverse_row.push(Entry(self._tight_rows[slot], value))
                if value > 0:
                    self._candidates.push(Entry(self._width + self._tight_rows[slot], value))
        if self._basis[position] >= self._width:
            self._inverse_row.push(Entry(self._basis[position] - self._width, -1))
        for weight in self._inverse_row.data[:self._inverse_row.size]:
            self.work += 1 + (rows.starts[weight.index + 1] - rows.starts[weight.index]) // 6
            for entry in range(rows.starts[weight.index], rows.starts[weight.index + 1]):
                column = columns[entry]
                dense[column] += weight.value * coefficients[entry]
                touched[count] = column
                count += not is_touched[column]
                is_touched[column] = True
        touched[count] = -1
        self.work += 10 + self._tight_rows.size // 10 + count // 2
        for column in touched[:count]:
            if dense[column] < -NEGLIGIBLE and self._positions[column] < 0:
                self._candidates.push(Entry(column, -dense[column]))
        self._note_condition(self._inverse_row)
        self._note_condition(self._candidates)
        return 0

    cdef void _note_condition(self, Array[Entry]& entries) noexcept:
        """Keeps the largest ratio yet of two numbers in a row or column of the tableau."""
        cdef double largest = 1, smallest = 1
        cdef Entry entry
        for entry in entries.data[:entries.size]:
            largest = max(largest, fabs(entry.value))
        for entry in entries.data[:entries.size]:
            if SMALLEST_PIVOT * largest < fabs(entry.value) < smallest:
                smallest = fabs(entry.value)
        self._condition = max(self._condition, largest / smallest)

    cdef int _choose_entering(self, bint careful) noexcept:
        """The ratio test. Among candidates that tie but for rounding, it takes the largest pivot."""
        cdef double tolerance = PRICING_ERROR * self._magnitude, longest = INFINITY
        cdef double cost, score, best_score = -INFINITY
        cdef int index, best = -1
        cdef Entry candidate
        for candidate in self._candidates.data[:self._candidates.size]:
            cost = max(_reduced_cost(self, candidate.index) + tolerance, 0.0)
            if cost < longest * candidate.value and candidate.value >= SMALLEST_PIVOT:
                longest = cost / candidate.value
        for index in range(self._candidates.size):
            candidate = self._candidates[index]
            if candidate.value >= SMALLEST_PIVOT and (
                _reduced_cost(self, candidate.index) <= longest * candidate.value * (1 + PRICING_ERROR)
            ):
                score = -candidate.index if careful else candidate.value
                if score > best_score:
                    best, best_score = index, score
        return best

    cdef bint _proves_infeasibility(self) except -1:
        """Whether the priced row is a direction in which the bound grows for ever, beyond doubt."""
        cdef Entry weight
        cdef double growth = 0, size = 0
        for weight in self._inverse_row.data[:self._inverse_row.size]:
            growth -= weight.value * self._demands[weight.index]
            size += fabs(weight.value)
        if self._candidates.size or growth <= 1e-9 * size:
            return False
        return not (_is_doubtful(self) or _converges(self))

    cdef void _move_duals(self, double step) noexcept:
        """Takes a step along the priced row, and clears that."""
        cdef double* dense = self._dense_row.data
        cdef double* reduced = self._reduced_costs.data
        cdef char* is_touched = self._is_touched.data
        cdef const int* column = self._touched.data
        cdef double dual, lowest = -self._violation
        cdef Entry weight
        while column[0] >= 0:
            reduced[column[0]] += step * dense[column[0]]
            lowest = min(lowest, reduced[column[0]])
            dense[column[0]], is_touched[column[0]] = 0, False
            column += 1
        for weight in self._inverse_row.data[:self._inverse_row.size]:
            dual = self.duals[weight.index] - step * weight.value
            self._magnitude = max(self._magnitude, dual)
            lowest = min(lowest, dual)
            self.duals[weight.index] = max(dual, 0.0)
        self._violation = -lowest

    cdef bint _exchange(self, int position, int entering, double expected) except -1:
        """Puts `entering` into the basis. Fails if the pivot is not the one that pricing found."""
        cdef SparseMatrix columns = self.program.columns
        cdef double* dense = self._dense_column.data
        cdef int entry, row, leaving = self._basis[position]
        cdef Entry weight
        if entering < self._width:
            for entry in range(columns.starts[entering], columns.starts[entering + 1]):
                self._add_inverse_column(columns.items[entry], columns.values[entry], dense)
        else:
            self._add_inverse_column(entering - self._width, -1, dense)
        cdef double pivot = dense[position]
        self._column.clear()
        for row in range(self._height):
            if dense[row] != 0:
                if fabs(dense[row]) > NEGLIGIBLE:
                    self._column.push(Entry(row, dense[row]))
                dense[row] = 0
        if not fabs(pivot - expected) <= 1e-6 * fabs(expected):
            return False
        self._note_condition(self._column)

        if leaving >= self._width:
            self._slots[leaving - self._width] = self._tight_rows.size
            self._tight_rows.push(leaving - self._width)
            self._inverse.resize(self._tight_rows.size * self._stride, 0)
            self.work += self._stride // 4
        for weight in self._inverse_row.data[:self._inverse_row.size]:
            dense = self._inverse.data + <Py_ssize_t>self._slots[weight.index] * self._stride
            _eliminate(dense, self._column, position, weight.value / pivot)
        _eliminate(self._values.data, self._column, position, self._values[position] / pivot)
        self.work += self._height // 10 + self._inverse_row.size * self._column.size // 4
        if entering >= self._width:
            _free_slot(self, entering - self._width)
        self._positions[leaving], self._positions[entering] = -1, position
        self._basis[position] = entering
        return True

    cdef double _bound(self, double size) noexcept:
        """`size` is how much x may have beyond its basic values."""
        cdef double total = 0, error = self._violation + PRICING_ERROR * self._magnitude
        cdef int row
        for row in self._tight_rows.data[:self._tight_rows.size]:
            total += self.duals[row] * self._demands[row]
        for row in range(self._height):
            size += fabs(self._values[row]) if self._basis[row] < self._width else 0
        self.work += self._height // 10
        if self._violation > REAL_ERROR * self._magnitude:
            self._condition, self.shrinkage = INFINITY, 0
        if not self.program.has_free_columns:
            self.shrinkage = 1 / (1 + error / self.program.least_cost) if _is_doubtful(self) else 1
        elif self._condition > WELL_CONDITIONED or _is_doubtful(self):
            size += ILL_CONDITIONED
        self.margin = error * (16 + 2 * size)
        return max(total - self.margin, 0.0) * self.shrinkage

    cdef double _fall_back(self) except -1:
        import numpy as np
        from scipy.optimize import linprog

        cdef double bound = self._bound(self._height)
        self.fallbacks += 1
        self._restart()
        if self._width == 0:
            return bound
        costs, matrix = self.program.for_scipy()
        demands = np.array([demand for demand in self._demands.data[:self._height]])
        self.work += 300_000 + 100 * matrix.nnz
        monitor = self._monitor
        seconds = INFINITY if monitor.time_limit is None else monitor.time_limit - monitor.cpu_seconds()
        options = {"time_limit": max(seconds, 0.0)}
        result = linprog(costs, -matrix, -demands, method="highs-ds", options=options)
        monitor.poll()
        if result.status != 0:
            return bound  # HiGHS also calls a program infeasible whose solutions are huge
        duals = np.maximum(-result.ineqlin.marginals, 0)
        error = max((duals @ matrix - costs).max(), 0.0) + PRICING_ERROR * duals.max()
        return max(bound, (duals @ demands - 16 * error) / (1 + error / self.program.least_cost))


cdef inline bint _is_doubtful(DualSimplex simplex) noexcept:
    return simplex._condition > ILL_CONDITIONED or simplex.program.has_tiny_entries


cdef bint _converges(DualSimplex simplex) except -1:
    """Whether two weights of the priced row are all but equal, as where tiny products are added to others."""
    cdef Array[double] weights
    cdef Py_ssize_t index
    for index in range(simplex._inverse_row.size):
        weights.push(fabs(simplex._inverse_row[index].value))
    sort(weights.data, weights.data + weights.size)
    for index in range(1, weights.size):
        if REAL_ERROR < (weights[index] - weights[index - 1]) / weights.back() < ALL_BUT_EQUAL:
            return True
    return False


cdef inline double _reduced_cost(DualSimplex simplex, int variable) noexcept:
    if variable < simplex._width:
        return simplex._reduced_costs[variable]
    return simplex.duals[variable - simplex._width]


cdef inline void _eliminate(double* target, Array[Entry]& column, int position, double factor) noexcept:
    cdef Entry entry
    cdef double value
    for entry in column.data[:column.size]:
        value = target[entry.index] - factor * entry.value
        target[entry.index] = value if fabs(value) > NEGLIGIBLE else 0
    target[position] = factor


cdef void _free_slot(DualSimplex simplex, int row) noexcept:
    """The last slot takes the place of the row's."""
    cdef Py_ssize_t slot = simplex._slots[row], stride = simplex._stride
    cdef double* inverse = simplex._inverse.data
    cdef int moved = simplex._tight_rows.pop()
    simplex._inverse.size -= stride
    if moved != row:
        memcpy(inverse + slot * stride, inverse + simplex._inverse.size, stride * sizeof(double))
        simplex._tight_rows[slot] = moved
        simplex._slots[moved] = slot
    simplex._slots[row] = -1
    simplex._violation += simplex.duals[row]
    simplex.duals[row] = 0
