"""Looks states up in pattern databases."""

cimport cython
from libc.math cimport INFINITY

from ssplan.containers cimport Array, doubles_of, ints_of
from ssplan.plugins.heuristics._base cimport Estimator

# Sums are rounded to nearest, so each is shortened by more than that can have added.
cdef double SHORTENED = 1 - 1e-14


cdef struct Term:
    int variable
    int stride


cdef struct Table:
    const double* values
    Py_ssize_t offset  # what turns the sum of facts times strides into a rank
    int end  # of its terms
    bint adds  # to the sum of its partition, or else competes with the others that do not
    bint is_last  # of its partition


@cython.final
cdef class Tables(Estimator):
    """The largest value of any of `partitions`.

    A partition has `summands` and `rivals`, both lists of a pattern with its table. Its value is the sum of
    the summands and the largest rival.
    """

    cdef Array[Term] terms
    cdef Array[Table] tables
    cdef list arrays

    def __init__(self, context, partitions):
        super().__init__(context)
        starts = context.task.variable_starts.tolist()
        self.arrays = []
        for partition in partitions:
            for adds, tables in ((True, partition.summands), (False, partition.rivals)):
                for pattern, values in tables:
                    stride, offset = 1, 0
                    for variable in pattern:
                        self.terms.push(Term(variable, stride))
                        offset -= stride * starts[variable]
                        stride *= starts[variable + 1] - starts[variable]
                    self.arrays.append(values)
                    self.tables.push(Table(doubles_of(values), offset, self.terms.size, adds, False))
            if self.tables.size:
                self.tables[self.tables.size - 1].is_last = True

    cdef double bound(self, const int* facts) except -1:
        cdef const Term* term = self.terms.data
        cdef const Table* table = self.tables.data
        cdef Py_ssize_t rank, _index
        cdef double value, total = 0, rival = 0, best = 0
        self.work += 1 + self.terms.size // 12 + self.tables.size // 6
        for _index in range(self.tables.size):
            rank = table.offset
            while term < self.terms.data + table.end:
                rank += <Py_ssize_t>facts[term.variable] * term.stride
                term += 1
            value = table.values[rank]
            if value == INFINITY:
                return INFINITY
            if table.adds:
                total += value
            else:
                rival = max(rival, value)
            if table.is_last:
                best = max(best, total + rival)
                total = rival = 0
            table += 1
        return best * SHORTENED

    cdef double quick_bound(self, const int* facts) except -1:
        return self.bound(facts)

    def value(self, facts):
        return self.bound(ints_of(facts))

    def counters(self):
        return {"pattern_databases": self.tables.size, "table_entries": sum(map(len, self.arrays))}
