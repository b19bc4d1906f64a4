"""Gaussian elimination without subtraction (Grassmann, Taksar and Heyman, 1985).

A row's pivot is the sum of what it passes on, and not 1 less what returns. So the solution keeps its relative
precision however rarely the chain is left. Nested dissection (George, 1973) keeps the fill-in of a grid
near n log n: a level of a breadth-first search cuts the rows in two, and is eliminated after both halves.
"""

cimport cython
from libcpp.algorithm cimport pop_heap, push_heap, reverse

from ssplan.plugins.shared.graph.view cimport spend

from ssplan import tolerances

cdef double SMALLEST_CHANCE = tolerances.SMALLEST_CHANCE
cdef Py_ssize_t MOST_FILL = 150_000_000
cdef int SMALLEST_CUT = 8
cdef int HUB = 16  # times the mean degree. A hub would make every level wide, so hubs come last.


@cython.final
cdef class Elimination:
    def __init__(self, Monitor monitor not None):
        self._monitor = monitor

    cdef int start(self, const Row* rows, const Entry* entries, int size, bint dissect) except -1 nogil:
        """Without `dissect`, the rows are taken in their own order."""
        cdef int index
        self._rows, self._entries, self.underflowed = rows, entries, False
        self._reduced_rows.clear()
        self._reduced_entries.clear()
        self._dense.assign(size, 0)
        self._ranks.resize(size, 0)
        self._order.clear()
        for index in range(size):
            self._order.push(index)
        if dissect:
            _dissect(self)
        for index in range(size):
            self._ranks[self._order[index]] = index
        return 0

    cdef bint resume(self, Py_ssize_t budget, double* solution) except -1 nogil:
        """Works on for about `budget` steps. Returns whether that was enough."""
        cdef Py_ssize_t rank
        cdef Entry entry
        cdef Row row
        while self._reduced_rows.size < self._order.size:
            if budget < 0 or self._reduced_entries.size > MOST_FILL:
                return False
            budget -= _reduce_row(self, self._reduced_rows.size)
        for rank in reversed(range(self._order.size)):
            row = self._reduced_rows[rank]
            for entry in self._reduced_entries.data[row.start:row.end]:
                row.constant += entry.probability * self._dense[entry.column]
            solution[self._order[rank]] = self._dense[rank] = row.constant
        return True


cdef Py_ssize_t _reduce_row(Elimination self, int rank) except -1 nogil:
    """Returns the work that it took."""
    cdef Row earlier, row = self._rows[self._order[rank]]
    cdef Py_ssize_t index, work = 1, first = self._reduced_entries.size
    cdef double* dense = self._dense.data
    cdef double weight
    cdef Entry entry
    for index in range(row.start, row.end):
        entry = self._entries[index]
        _add(self, dense, rank, self._ranks[entry.column], entry.probability)
    while self._earlier.size:
        pop_heap(self._earlier.data, self._earlier.data + self._earlier.size)
        index = -self._earlier.pop()
        earlier, weight = self._reduced_rows[index], dense[index]
        dense[index] = 0
        row.constant += weight * earlier.constant
        row.leaving += weight * earlier.leaving
        for index in range(earlier.start, earlier.end):
            entry = self._reduced_entries.data[index]
            _add(self, dense, rank, entry.column, weight * entry.probability)
        work += 8 + earlier.end - earlier.start
    # Returns to the row's own state are dropped, and made up for by scaling.
    dense[rank] = 0
    cdef double passed_on = row.leaving
    for entry in self._reduced_entries.data[first:self._reduced_entries.size]:
        passed_on += dense[entry.column]
    self.underflowed |= passed_on < SMALLEST_CHANCE
    passed_on = max(passed_on, SMALLEST_CHANCE)
    for index in range(first, self._reduced_entries.size):
        entry = self._reduced_entries[index]
        self._reduced_entries[index].probability = dense[entry.column] / passed_on
        dense[entry.column] = 0
    self._reduced_rows.push(
        Row(row.constant / passed_on, row.leaving / passed_on, first, self._reduced_entries.size)
    )
    spend(self._monitor, 1 + work // 4)
    return work


cdef inline int _add(Elimination self, double* dense, int rank, int column, double weight) except -1 nogil:
    if dense[column] == 0 and weight > 0:
        if column > rank:
            self._reduced_entries.push(Entry(column, 0))
        elif column < rank:
            self._earlier.push(-column)
            push_heap(self._earlier.data, self._earlier.data + self._earlier.size)
    dense[column] += weight
    return 0


cdef struct Neighbours:
    const Py_ssize_t* starts
    const int* rows
    int* levels  # by row: 0 while it waits to be found, its level from 1 on, or -1 outside the part


cdef int _dissect(Elimination self) except -1 nogil:
    """Rearranges `_order`. A part is a run of it, and parts that touch only through later rows are apart."""
    cdef int row, start, end, found, seed, middle, size = self._order.size
    cdef Py_ssize_t index, entry_count = self._rows[size - 1].end
    cdef Array[Py_ssize_t] starts
    cdef Array[int] adjacent, levels, parts, members
    starts.assign(size + 1, 0)
    adjacent.resize(2 * entry_count, 0)
    for row in range(size):
        starts[row] += self._rows[row].end - self._rows[row].start
        for index in range(self._rows[row].start, self._rows[row].end):
            starts[self._entries[index].column] += 1
    for row in range(size):
        starts[row + 1] += starts[row]
    for row in range(size):
        for index in range(self._rows[row].start, self._rows[row].end):
            found = self._entries[index].column
            starts[row] -= 1
            starts[found] -= 1
            adjacent[starts[row]], adjacent[starts[found]] = found, row
    levels.assign(size, -1)
    cdef Neighbours graph = Neighbours(starts.data, adjacent.data, levels.data)
    cdef int* order = self._order.data
    start, end = 0, size
    for row in range(size):
        if (starts[row + 1] - starts[row]) * size > HUB * 2 * entry_count:
            end -= 1
            order[end] = row
        else:
            order[start] = row
            start += 1
    _push_part(parts, 0, end)
    while parts.size:
        end = parts.pop()
        start = parts.pop()
        members.clear()
        for row in order[start:end]:
            members.push(row)
            levels[row] = 0
        for seed in members.data[:members.size]:
            if levels[seed] != 0:
                continue
            # The second search starts at the far end of the first, which makes its levels narrow.
            found = _search_levels(graph, seed, order + start)
            for row in order[start:start + found]:
                levels[row] = 0
            _search_levels(graph, order[start + found - 1], order + start)
            middle = end = start + found // 2
            while middle > start and levels[order[middle - 1]] == levels[order[middle]]:
                middle -= 1
            while end < start + found and levels[order[end]] == levels[order[middle]]:
                end += 1
            reverse(order + middle, order + start + found)
            _push_part(parts, start, middle)
            _push_part(parts, middle, middle + start + found - end)
            start += found
        for row in members.data[:members.size]:
            levels[row] = -1
        spend(self._monitor, 10 * members.size)
    return 0


cdef inline int _push_part(Array[int]& parts, int start, int end) except -1 nogil:
    if end - start > SMALLEST_CUT:
        parts.push(start)
        parts.push(end)
    return 0


cdef int _search_levels(Neighbours graph, int seed, int* queue) noexcept nogil:
    """Lists the waiting rows that are connected to the seed, level by level. Returns how many."""
    cdef int row, other, done = 0, found = 1
    queue[0], graph.levels[seed] = seed, 1
    while done < found:
        row = queue[done]
        done += 1
        for other in graph.rows[graph.starts[row]:graph.starts[row + 1]]:
            if graph.levels[other] == 0:
                graph.levels[other], queue[found] = graph.levels[row] + 1, other
                found += 1
    return found
