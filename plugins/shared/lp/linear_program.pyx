"""A sparse linear program whose right-hand side varies, made as small as is cheap to find."""

from libc.math cimport INFINITY, fabs

import numpy as np

from ssplan.containers cimport doubles_of
from ssplan.monitor cimport tick
from ssplan.plugins.shared.containers.lists cimport DistinctLists, first, length, push_double, read_double

cdef double TINY = 1e-4  # products of smaller entries escape the simplex's test of conditioning
cdef double LARGEST_SCALED_COST = 1e200  # keeps the duals finite


cdef class SparseMatrix(IntLists):
    """A sparse matrix, built line by line. `lines` may give some as `{position: value}`."""

    def __init__(self, lines=()):
        for line in lines:
            for position, value in line.items():
                self.put(position, value)
            self.close()

    cdef int put(self, int position, double value) except -1:
        if value != 0:
            self.items.push(position)
            self.values.push(value)
        return 0

    cdef SparseMatrix flipped(self, int position_count):
        cdef IntLists pattern = self.transposed(position_count)
        cdef SparseMatrix result = SparseMatrix()
        cdef int entry
        result.count = position_count
        result.items.swap(pattern.items)
        result.values.resize(self.values.size, 0)
        for entry in range(position_count):
            result.starts.push(pattern.starts[entry + 1])
        for entry in range(self.items.size):
            result.values[pattern.starts[self.items[entry]]] = self.values[entry]
            pattern.starts[self.items[entry]] += 1
        return result


cdef class LinearProgram:
    """Minimise `costs`·x subject to `rows`·x ≥ b and x ≥ 0, where no cost is negative.

    Only the rows listed in `demanding` may ever have a positive b. Columns that cannot help to meet them are
    dropped, and so are the rows that then always hold. Each column is scaled so that its largest entry is
    ±1, and of equal columns the cheapest stays. None of this changes the optimum.

    A free column can be used so often that an entry below any tolerance decides the optimum. So where there
    is one, tiny entries are rounded up, which can only lower the optimum.
    """

    def __init__(self, SparseMatrix rows, costs, demanding, Monitor monitor):
        cdef const double* given_costs = doubles_of(costs)
        cdef SparseMatrix columns = rows.flipped(len(costs))
        cdef DistinctLists distinct = DistinctLists()
        cdef Array[char] kept
        cdef int row_count = self._presolve(rows, columns, demanding, kept), column, entry, twin
        cdef double scale, value, cost
        self.least_cost = INFINITY
        for column in range(columns.count):
            self.has_free_columns |= kept[column] and given_costs[column] == 0
        for column in range(columns.count):
            tick(monitor, 1 + length(columns, column))
            if not kept[column]:
                continue
            scale = 0
            for entry in range(columns.starts[column], columns.starts[column + 1]):
                if self.row_numbers[columns.items[entry]] >= 0:
                    scale = max(scale, fabs(columns.values[entry]))
            for entry in range(columns.starts[column], columns.starts[column + 1]):
                value = columns.values[entry] / scale
                self.has_tiny_entries |= fabs(value) < TINY
                if self.has_free_columns and fabs(value) < TINY:
                    value = TINY if value > 0 else 0
                if self.row_numbers[columns.items[entry]] >= 0 and value != 0:
                    distinct.items.push(self.row_numbers[columns.items[entry]])
                    push_double(distinct, value)
            twin, cost = distinct.intern(), min(given_costs[column] / scale, LARGEST_SCALED_COST)
            if twin == self.costs.size:
                self.costs.push(cost)
            self.costs[twin] = min(self.costs[twin], cost)
            self.least_cost = min(self.least_cost, cost)
        self.columns = SparseMatrix()
        for column in range(distinct.count):
            for entry in range(distinct.starts[column], distinct.starts[column + 1], 3):
                self.columns.put(distinct.items[entry], read_double(&distinct.items[entry + 1]))
            self.columns.close()
        self.rows = self.columns.flipped(row_count)

    cdef int _presolve(self, SparseMatrix rows, SparseMatrix columns, demanding, Array[char]& kept) except -1:
        """Finds the rows that can bind and the columns that can help, and counts those rows."""
        cdef Array[int] needed
        cdef int row, entry, column, other, done = 0
        self.row_numbers.assign(rows.count, -1)
        kept.assign(columns.count, False)
        for row in dict.fromkeys(demanding):
            self.row_numbers[row] = needed.size
            needed.push(row)
        while done < needed.size:
            row = needed[done]
            done += 1
            for entry in range(rows.starts[row], rows.starts[row + 1]):
                column = rows.items[entry]
                if rows.values[entry] < 0 or kept[column]:
                    continue
                kept.data[column] = True
                for other in range(columns.starts[column], columns.starts[column + 1]):
                    if columns.values[other] < 0 and self.row_numbers[columns.items[other]] < 0:
                        self.row_numbers[columns.items[other]] = needed.size
                        needed.push(columns.items[other])
        return needed.size

    @property
    def shape(self):
        return self.rows.count, self.columns.count

    def for_scipy(self):
        """The costs and the matrix."""
        from scipy.sparse import csr_array

        cdef SparseMatrix rows = self.rows
        values = np.array([rows.values[entry] for entry in range(rows.values.size)], dtype=float)
        columns = np.array([column for column in first(rows, 0)[:rows.items.size]], dtype=int)
        starts = np.array([start for start in rows.starts.data[:rows.starts.size]])
        costs = np.array([cost for cost in self.costs.data[:self.costs.size]])
        return costs, csr_array((values, columns, starts), shape=self.shape)
