"""Which pairs of facts may hold together: reachability in h² (Haslum and Geffner, AIPS 2000).

Variables capture only some of a task's invariants. Without the others, a projection has states that stand
for no real one, and takes short cuts through them.

An action is split into *events*, one for each branch of a draw at the root of its effect. Whatever lies
deeper may or may not happen, and formulas always hold. Both only add pairs.
"""

cimport cython
from libc.string cimport memcpy

from ssplan.native.task_view cimport Span, TaskView, listed
from ssplan.plugins.shared.task.analysis cimport TaskAnalysis
from ssplan.plugins.shared.containers.lists cimport IntLists, length, members

from ssplan.plugins.shared.task.analysis import TooLarge

cdef extern from *:
    int __builtin_ctzll(uint64_t)

cdef int MAX_FACTS = 1 << 13


cdef inline void _put(uint64_t* bits, int fact) noexcept:
    bits[fact >> 6] |= 1ULL << (fact & 63)


@cython.final
cdef class _Events:
    cdef TaskAnalysis analysis
    cdef TaskView task
    cdef Py_ssize_t work_limit
    cdef Array[int] actions  # -1 for forgetting a variable
    cdef IntLists made  # the facts that the event may make true
    cdef IntLists also_made  # those that the action's other draws may
    cdef IntLists lost  # the facts, and `~variable` for all of a variable's, that do not last through it
    cdef Array[int] assigned_in  # by variable: the last event that is sure to add one of its facts
    cdef Array[int] pending

    def __init__(self, TaskAnalysis analysis, Py_ssize_t work_limit):
        self.analysis, self.task, self.work_limit = analysis, analysis.view, work_limit
        self.made, self.also_made, self.lost = IntLists(), IntLists(), IntLists()
        self.assigned_in.assign(self.task.variable_count, -1)
        cdef int action, root, slot, draw, branch
        cdef bint is_split
        for action in range(self.task.action_count):
            root, is_split = self.task.action_effects[action], False
            for slot in range(self.task.draws.starts[root], self.task.draws.starts[root + 1]):
                draw = self.task.draws.items[slot]
                # The root's own facts go with every branch of one draw that is sure to be made.
                for branch in listed(self.task.branches, draw):
                    self.add(action, slot, branch, self.task.conditions[draw] < 0)
                is_split |= self.task.conditions[draw] < 0
            if not is_split:
                self.add(action, -1, root, True)
        for variable in self.analysis.forgettable_variables:
            self.made.items.push(self.task.variable_starts[variable])
            self.close(-1)

    cdef int add(self, int action, int slot, int effect, bint with_root) except -1:
        """`slot` is the draw's place in `draws.items`: equal draws share a number, but are independent."""
        cdef int root = self.task.action_effects[action], other, branch
        self.list_losses(root)
        self.list_losses(effect)
        self.list_own_facts(root, self.made if with_root else self.also_made)
        if slot >= 0:
            self.list_facts_below(effect, self.made)
        for other in range(self.task.draws.starts[root], self.task.draws.starts[root + 1]):
            if other != slot:
                for branch in listed(self.task.branches, self.task.draws.items[other]):
                    self.list_facts_below(branch, self.also_made)
        return self.close(action)

    cdef int close(self, int action) except -1:
        self.actions.push(action)
        self.made.close_as_set()
        self.also_made.close_as_set()
        self.lost.close()
        self.analysis.spend(8)
        if self.analysis.work > self.work_limit:
            raise TooLarge
        return 0

    cdef int list_losses(self, int effect) except -1:
        cdef int fact
        for fact in listed(self.task.adds, effect):
            self.assigned_in[self.task.fact_variables[fact]] = self.actions.size
            self.lost.items.push(~self.task.fact_variables[fact])
        for fact in listed(self.task.deletes, effect):
            if fact != self.task.variable_starts[self.task.fact_variables[fact]]:
                self.lost.items.push(fact)
        return 0

    cdef int list_own_facts(self, int effect, IntLists facts) except -1:
        cdef int fact, before = facts.items.size
        for fact in listed(self.task.adds, effect):
            facts.items.push(fact)
        for fact in listed(self.task.deletes, effect):
            if self.assigned_in[self.task.fact_variables[fact]] != self.actions.size:
                facts.items.push(self.task.variable_starts[self.task.fact_variables[fact]])
        return self.analysis.spend(1 + facts.items.size - before)

    cdef int list_facts_below(self, int effect, IntLists facts) except -1:
        cdef int draw, branch
        self.pending.push(effect)
        while self.pending.size:
            effect = self.pending.pop()
            self.list_own_facts(effect, facts)
            for draw in listed(self.task.draws, effect):
                for branch in listed(self.task.branches, draw):
                    self.pending.push(branch)
        return 0


@cython.final
cdef class _Closure:
    cdef TaskAnalysis analysis
    cdef TaskView task
    cdef Mutexes result
    cdef _Events events
    cdef Array[uint64_t] reached, beside
    cdef bint changed

    def __init__(self, TaskAnalysis analysis, Mutexes result, Py_ssize_t work_limit):
        self.analysis, self.task = analysis, analysis.view
        self.result, self.events = result, _Events(analysis, work_limit)
        self.reached.assign(result.words, 0)
        cdef int fact, event
        for facts in self.analysis.task.initial_states.tolist():
            self.beside.assign(result.words, 0)
            for fact in facts:
                _put(self.beside.data, fact)
            for fact in facts:
                self.join(fact)
            self.analysis.spend(len(facts) * result.words)
        while self.changed:
            self.changed = False
            for event in range(self.events.actions.size):
                if self.find_context(self.events.actions[event]):
                    self.apply(event)
                if self.analysis.work > work_limit:
                    raise TooLarge

    cdef bint find_context(self, int action) except -1:
        """Leaves in `beside` the facts that may hold with the precondition; false if that cannot hold."""
        cdef Span required = listed(self.task.preconditions, action) if action >= 0 else Span(NULL, NULL)
        cdef Py_ssize_t word, words = self.result.words
        cdef int fact
        memcpy(self.beside.data, self.reached.data, words * sizeof(uint64_t))
        self.analysis.spend(2 + (required.end() - required.begin()) * words // 8)
        for fact in required:
            for word in range(words):
                self.beside[word] &= self.result.companions[fact * words + word]
        for fact in required:
            if not has(self.beside.data, fact):
                return False
        return True

    cdef int apply(self, int event) except -1:
        cdef const int* starts = self.task.variable_starts
        cdef int item, fact, start, end
        for item in members(self.events.lost, event):
            start, end = item, item + 1
            if item < 0:
                start, end = starts[~item], starts[~item + 1]
            self.analysis.work += (end - start) // 5
            for fact in range(start, end):
                self.beside[fact >> 6] &= ~(1ULL << (fact & 63))
        for fact in members(self.events.made, event):
            _put(self.beside.data, fact)
        for fact in members(self.events.also_made, event):
            _put(self.beside.data, fact)
        for fact in members(self.events.made, event):
            self.join(fact)
        return self.analysis.spend(3 + length(self.events.made, event) * self.result.words // 6)

    cdef void join(self, int fact) noexcept:
        """Pairs the fact with all of `beside`."""
        cdef Py_ssize_t word, words = self.result.words
        cdef uint64_t* companions = self.result.companions.data
        cdef uint64_t fresh
        _put(self.reached.data, fact)
        for word in range(words):
            fresh = self.beside[word] & ~companions[fact * words + word]
            companions[fact * words + word] |= fresh
            while fresh:
                _put(companions + (64 * word + __builtin_ctzll(fresh)) * words, fact)
                fresh &= fresh - 1
                self.changed = True


@cython.final
cdef class Mutexes:
    """Raises `TooLarge` once it has taken more work than `allowance`."""

    def __init__(self, TaskAnalysis analysis, Py_ssize_t allowance):
        cdef Py_ssize_t facts = analysis.view.fact_count
        if facts > MAX_FACTS:
            raise TooLarge
        self.words = facts // 64 + 1
        self.companions.assign(facts * self.words, 0)
        _Closure(analysis, self, analysis.work + allowance)

    def allow(self, int fact, int other):
        """Whether facts of two variables may hold together."""
        return compatible(self, fact, other)
