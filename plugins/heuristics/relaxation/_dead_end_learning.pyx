"""Finds dead ends in the delete relaxation, and learns to know their like at a glance.

A dead end is widened, fact by fact, for as long as the goal stays out of reach. The facts that could not be
added are a *clause*: a state that has none of them is dead too (Steinmetz and Hoffmann, AIJ 2017).
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t
from libc.string cimport memset

from ssplan.containers cimport Array
from ssplan.plugins.heuristics._estimator cimport Estimator
from ssplan.plugins.shared.task.exploration cimport Exploration
from ssplan.plugins.shared.task.relaxation cimport RelaxedTask

cdef enum:
    WORDS = 8  # of a bit set of clauses

# Past this, the facts that are left go into the clause untried.
cdef Py_ssize_t WORK_FOR_A_CLAUSE = 1_000_000


@cython.final
cdef class DeadEndLearner(Estimator):
    """The quick bound asks the clauses alone, and the full one the relaxation alone."""

    cdef object fact_variables
    cdef Exploration exploration
    cdef int clause_count
    cdef Array[uint64_t] clauses_with  # by fact: the bit set of the clauses that have it
    cdef Array[int] variables  # those in any clause
    cdef Array[char] is_listed

    def __init__(self, context):
        super().__init__(context)
        self.fact_variables = context.task.fact_variables
        self.exploration = Exploration(RelaxedTask(context.task, 0, context.monitor))
        self.is_listed.assign(context.task.variable_count, False)

    cdef double bound(self, const int* facts) except -1:
        cdef bint alive = self.exploration.reaches_goal(facts)
        if not alive and self.clause_count < 64 * WORDS:
            self.learn()
        self.spend(self.exploration.take_work())
        return 0 if alive else INFINITY

    cdef int learn(self) except -1:
        cdef RelaxedTask task = self.exploration.task
        cdef Py_ssize_t fact, fact_count = task.fact_propositions.size, word = self.clause_count // 64
        cdef Py_ssize_t deadline = self.work + WORK_FOR_A_CLAUSE
        cdef int variable, proposition
        self.clauses_with.resize(WORDS * fact_count, 0)
        for fact in range(fact_count):
            proposition = task.fact_propositions[fact]
            if proposition < 0 or self.exploration.has_reached(proposition):
                continue
            if self.work > deadline or not self.exploration.widen(proposition):
                self.clauses_with[WORDS * fact + word] |= 1ULL << self.clause_count % 64
                variable = self.fact_variables[fact]
                if not self.is_listed[variable]:
                    self.is_listed[variable] = True
                    self.variables.push(variable)
            self.spend(self.exploration.take_work())
        self.clause_count += 1
        return 0

    cdef double quick_bound(self, const int* facts) except -1:
        cdef const uint64_t* clauses
        cdef uint64_t[WORDS] satisfied
        cdef int variable, word, left = self.clause_count
        if left == 0:
            return 0
        memset(satisfied, 0, sizeof(satisfied))
        for variable in self.variables.data[:self.variables.size]:
            clauses = self.clauses_with.data + WORDS * facts[variable]
            # Of a fixed length, so that the compiler uses vector instructions.
            for word in range(WORDS):
                satisfied[word] |= clauses[word]
        for word in range((left + 63) // 64):
            if ~satisfied[word] & (~0ULL if left >= 64 else (1ULL << left) - 1):
                return INFINITY
            left -= 64
        return 0

    def counters(self):
        return {"dead_end_clauses": self.clause_count}
