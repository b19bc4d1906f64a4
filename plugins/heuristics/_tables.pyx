"""Looks states up in pattern databases, and combines their values."""

cimport cython
from libc.math cimport INFINITY

from ssplan.containers cimport Array, doubles_of
from ssplan.plugins.heuristics._base cimport Estimator
from ssplan.plugins.shared.lists cimport IntLists, members

# Sums are rounded to nearest, so each is shortened by more than that can have added.
cdef double SHORTENED = 1 - 1e-14


cdef struct Term:
    int variable
    int stride


cdef struct Lookup:
    const double* values
    Py_ssize_t offset  # what turns the sum of facts times strides into a rank
    int end  # of its terms


@cython.final
cdef class Tables(Estimator):
    """The largest value of any of `combinations`."""

    cdef Array[Term] terms
    cdef Array[Lookup] lookups
    cdef Array[double] found  # by lookup
    cdef IntLists summands, factors  # by combination
    cdef dict numbers  # by table: its lookup. Also keeps the values alive.
    cdef list starts

    def __init__(self, context, combinations):
        super().__init__(context)
        self.starts = context.task.variable_starts.tolist()
        self.numbers, self.summands, self.factors = {}, IntLists(), IntLists()
        for combination in combinations:
            self.append(self.summands, combination.summands)
            self.append(self.factors, combination.factors)
        self.found.assign(self.lookups.size, 0)

    cdef int append(self, IntLists lists, object tables) except -1:
        for table in tables:
            if table not in self.numbers:
                self.numbers[table] = self.lookups.size
                stride, offset = 1, 0
                for variable in table.pattern:
                    self.terms.push(Term(variable, stride))
                    offset -= stride * self.starts[variable]
                    stride *= self.starts[variable + 1] - self.starts[variable]
                self.lookups.push(Lookup(doubles_of(table.values), offset, self.terms.size))
            lists.items.push(self.numbers[table])
        return lists.close()

    cdef double bound(self, const int* facts) except -1:
        cdef const Term* term = self.terms.data
        cdef const Lookup* lookup = self.lookups.data
        cdef double* found = self.found.data
        cdef Py_ssize_t rank, index
        cdef int combination
        cdef double total, best = 0
        self.spend(1 + self.terms.size // 12 + (self.summands.items.size + self.factors.items.size) // 8)
        for index in range(self.lookups.size):
            rank = lookup.offset
            while term < self.terms.data + lookup.end:
                rank += <Py_ssize_t>facts[term.variable] * term.stride
                term += 1
            found[index] = lookup.values[rank]
            if found[index] == INFINITY:
                return INFINITY
            lookup += 1
        for combination in range(self.summands.count):
            total = 0
            for index in members(self.summands, combination):
                total += found[index]
            for index in members(self.factors, combination):
                total = max(total, 0.0)
                total += max(found[index], 0.0) * (1 - total / self.give_up_cost)
            best = max(best, total)
        return self.rounded_up(best * SHORTENED)

    cdef double quick_bound(self, const int* facts) except -1:
        return self.bound(facts)

    def counters(self):
        return {
            "pattern_databases": len(self.numbers),
            "table_entries": sum([len(table.values) for table in self.numbers]),
        }
