"""Looks states up in pattern databases, and combines their values.

Successive states differ in few variables, so each table keeps a cursor, which only their changes move.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from ssplan.containers cimport Array, doubles_of, ints_of
from ssplan.plugins.heuristics._estimator cimport Estimator
from ssplan.plugins.shared.containers.lists cimport IntLists, first, last, members

from ssplan.plugins.heuristics.pdbs._lookup_tables import CountingTable, TreeTable

# Sums are rounded to nearest, so each is lowered by more than that can have added.
cdef double ROUNDED_DOWN = 1 - 1e-14

ctypedef const double* Cursor

cdef struct WatchedVariable:
    int variable
    int fact  # in the last state

# As `SPLIT` lays it out.
cdef struct Split:
    uint64_t values
    int variable
    int first_fact
    int sides[2]

cdef struct Tree:
    int table
    const Split* splits
    Cursor values


@cython.final
cdef class MaxLookup(Estimator):
    """The largest value of any of `combinations`."""

    cdef dict numbers  # by table. Also keeps the values alive.
    cdef Array[Cursor] cursors  # by table
    cdef IntLists summands, factors  # by combination
    cdef Array[WatchedVariable] watches
    cdef IntLists strides  # by watch: a table with its variable, and its stride there, in turn
    cdef Array[Tree] trees
    cdef IntLists counting  # by fact: the tables that count it

    def __init__(self, context, combinations):
        super().__init__(context)
        self.numbers, self.summands, self.factors, self.strides = {}, IntLists(), IntLists(), IntLists()
        for combination in combinations:
            self.append(self.summands, combination.summands)
            self.append(self.factors, combination.factors)
        starts, strides = context.task.variable_starts.tolist(), {}
        cdef const int* variables = ints_of(context.task.fact_variables)
        cdef IntLists facts = IntLists()
        for table, number in self.numbers.items():
            self.cursors.push(doubles_of(table.values))
            if isinstance(table, TreeTable):
                self.trees.push(Tree(number, <Split*><size_t>table.splits.ctypes.data, self.cursors.back()))
            elif isinstance(table, CountingTable):
                for fact in table.facts:
                    facts.items.push(fact)
                    strides.setdefault(variables[fact], [])
            else:
                stride = 1
                for variable in table.pattern:
                    strides.setdefault(variable, []).extend((number, stride))
                    stride *= starts[variable + 1] - starts[variable]
            facts.close()
        self.counting = facts.transposed(context.task.fact_count)
        for variable, items in sorted(strides.items()):
            self.watches.push(WatchedVariable(variable, starts[variable]))
            self.count_fact(starts[variable], 1)
            for item in items:
                self.strides.items.push(item)
            self.strides.close()

    cdef int append(self, IntLists lists, object tables) except -1:
        for table in tables:
            lists.items.push(self.numbers.setdefault(table, len(self.numbers)))
        return lists.close()

    cdef inline void count_fact(self, int fact, int step) noexcept:
        cdef int table
        for table in members(self.counting, fact):
            self.cursors[table] += step

    cdef inline void move_cursors(self, const int* facts) noexcept:
        cdef WatchedVariable* watches = self.watches.data
        cdef Cursor* cursors = self.cursors.data
        cdef const int* item
        cdef const int* end
        cdef Py_ssize_t index, step
        for index in range(self.watches.size):
            step = facts[watches[index].variable] - watches[index].fact
            if step:
                if self.counting.items.size:
                    self.count_fact(watches[index].fact, -1)
                    self.count_fact(watches[index].fact + step, 1)
                watches[index].fact += step
                item, end = first(self.strides, index), last(self.strides, index)
                while item < end:
                    cursors[item[0]] += step * item[1]
                    item += 2

    cdef inline Py_ssize_t descend_trees(self, const int* facts) noexcept:
        """Returns the number of steps."""
        cdef Py_ssize_t steps = 0
        cdef const Split* split
        cdef Tree tree
        cdef int node
        for tree in self.trees.data[:self.trees.size]:
            node = 0
            while node >= 0:
                split, steps = tree.splits + node, steps + 1
                node = split.sides[split.values >> (facts[split.variable] - split.first_fact) & 1]
            self.cursors[tree.table] = tree.values + ~node
        return steps

    cdef double bound(self, const int* facts) except -1:
        cdef Cursor* cursors = self.cursors.data
        cdef int combination, table
        cdef double total, best = 0
        cdef bint is_proved = False  # a factor is a bound by itself, and is rounded down
        self.spend(2 + self.watches.size // 6 + (self.summands.items.size + self.factors.items.size) // 5)
        self.move_cursors(facts)
        if self.trees.size:
            self.spend(self.descend_trees(facts) // 4)
        for combination in range(self.summands.count):
            total = 0
            for table in members(self.summands, combination):
                total += cursors[table][0]
            for table in members(self.factors, combination):
                if total == INFINITY or cursors[table][0] == INFINITY:
                    return INFINITY
                is_proved |= cursors[table][0] >= self.give_up_cost
                total = max(total, 0.0)
                total += max(cursors[table][0], 0.0) * (1 - total / self.give_up_cost)
            best = max(best, total)
        return self.give_up_cost if is_proved and best < INFINITY else self.capped(best * ROUNDED_DOWN)

    cdef double quick_bound(self, const int* facts) except -1:
        return self.bound(facts)

    def counters(self):
        return {
            "pattern_databases": len(self.numbers),
            "table_entries": sum([len(table.values) for table in self.numbers]),
        }
