"""Checks whether exchanging some facts for others maps a ground task onto itself.

Each part of the task gets a *code*: the number, in a table, of its kind and the sorted codes of its own
parts. So parts that differ only in order have one code. An exchange is a symmetry if the goal, every action
and every rule for forgetting has a code that one of them had before.
"""

from libc.string cimport memcpy
from libcpp.algorithm cimport sort

from ssplan.containers cimport Array, Lists, lists_of
from ssplan.monitor cimport Monitor, tick
from ssplan.native.task_view cimport NO_FORMULA, TaskView, length, listed, view_of
from ssplan.native.uses cimport used, uses_of
from ssplan.plugins.shared.containers.lists cimport DistinctLists
from ssplan.plugins.shared.task.tables cimport table_of

# A formula with more literals than this, such as a comparison of a number, is remembered like a table.
cdef int MOST_LITERALS = 64

cdef enum Kind:
    AND, OR, EFFECT, DRAW, BRANCH, ACTION, GOAL, FORGETTING, USE

# An item of a list is `4 * number + sort`.
cdef enum:
    FACT, NEGATED, PART, ADDED


cdef class ExchangeCheck:
    cdef readonly long long steps
    cdef TaskView task
    cdef Lists uses
    cdef object source
    cdef Monitor monitor
    cdef Array[int] images  # of each fact
    cdef Array[int] moved
    cdef Array[int] users  # for each fact, an action that requires it, or -1
    cdef Array[int] stack
    cdef DistinctLists codes
    cdef int original_codes
    # The codes of the large parts, which are tables and formulas; -1 if unknown. They stay until an
    # exchange moves a fact that one of them mentions.
    cdef Array[int] table_codes, formula_codes
    cdef Array[char] is_mentioned  # by fact
    cdef int large_depth  # how many large parts are being coded
    cdef bint codes_have_moved

    def __init__(self, task, Monitor monitor):
        self.task, self.source, self.monitor = view_of(task), task, monitor
        self.uses = uses_of(task)
        self.users.assign(self.task.fact_count, -1)
        cdef int action, fact
        for fact in range(self.task.fact_count):
            self.images.push(fact)
        for action in range(self.task.action_count):
            for fact in listed(self.task.preconditions, action):
                self.users[fact] = action
        self.table_codes.assign(self.task.effect_count, -1)
        self.formula_codes.assign(self.task.formula_count, -1)
        self.is_mentioned.assign(self.task.fact_count, False)
        self.codes, self.original_codes = DistinctLists(), 1 << 30
        self._maps_task()
        self.original_codes = self.codes.starts.size - 1

    def is_symmetry(self, facts, others):
        """Exchanges the two lists' facts, which are distinct and have atoms, pair by pair."""
        cdef int fact, other
        for fact, other in zip(facts, others):
            self._exchange(fact, other)
        result = self._maps_variables()
        if result:
            self._forget_moved_codes()
            result = self._maps_sample() and self._maps_task()
        while self.moved.size:
            fact = self.moved.pop()
            self.images[fact] = fact
        return result

    cdef int _forget_moved_codes(self) except -1:
        cdef int fact
        cdef bint had_moved = self.codes_have_moved
        self.codes_have_moved = False
        for fact in self.moved.data[:self.moved.size]:
            self.codes_have_moved |= self.is_mentioned[fact]
        if had_moved or self.codes_have_moved:
            self.table_codes.assign(self.task.effect_count, -1)
            self.formula_codes.assign(self.task.formula_count, -1)
            self.steps += (self.task.effect_count + self.task.formula_count) // 16
        return 0

    cdef int _exchange(self, int fact, int other) except -1:
        self.images[fact], self.images[other] = other, fact
        self.moved.push(fact)
        self.moved.push(other)
        return 0

    cdef bint _maps_variables(self) except -1:
        """Whether each variable goes to one variable as a whole. Exchanges their facts without atoms."""
        cdef int index, fact, variable, target, first, default
        atoms = self.source.atoms
        for index in range(self.moved.size):
            variable = self.task.fact_variables[self.moved[index]]
            target = self.task.fact_variables[self.images[self.moved[index]]]
            first = self.task.variable_starts[variable]
            if target == variable:
                continue
            default = self.task.variable_starts[target]
            if atoms[first] is None and atoms[default] is None and self.images[first] == first:
                self._exchange(first, default)
            self.steps += self.task.variable_starts[variable + 1] - first
            for fact in range(first, self.task.variable_starts[variable + 1]):
                if self.task.fact_variables[self.images[fact]] != target:
                    return False
        return True

    cdef bint _maps_sample(self) except -1:
        """Most exchanges that fail do so on the first action that they touch."""
        cdef int fact
        for fact in self.moved.data[:self.moved.size]:
            if self.users[fact] >= 0 and not self._maps_action(self.users[fact]):
                return False
        return True

    cdef bint _maps_task(self) except -1:
        cdef int action, fact
        for fact in self.source.goal_facts:
            self.stack.push(4 * self.images[fact] + FACT)
        self._push_formula(self.source.goal_formula)
        if not self._is_original(GOAL, 0):
            return False
        for action in range(self.task.action_count):
            if not self._maps_action(action):
                return False
        return self.source.forgettable is None or self._maps_forgetting(lists_of(self.source.forgettable))

    cdef bint _maps_forgetting(self, Lists forgettable) except -1:
        cdef int fact, variable
        for fact in range(self.task.fact_count):
            if length(forgettable, fact):
                self.stack.push(4 * self.images[fact] + FACT)
                for variable in listed(forgettable, fact):
                    self.stack.push(4 * self.images[self.task.variable_starts[variable]] + ADDED)
                if not self._is_original(FORGETTING, 0):
                    return False
        return True

    cdef bint _maps_action(self, int action) except -1:
        self._push_facts(self.task.preconditions, action, FACT)
        self._push_formula(self.task.precondition_formulas[action])
        self._push_effect(self.task.action_effects[action])
        return self._is_original(ACTION, self.task.action_costs[action])

    cdef bint _is_original(self, Kind kind, double number) except -1:
        self._close(0, kind, number)
        return self.stack.pop() >> 2 < self.original_codes

    cdef int _push_facts(self, Lists lists, int index, int item_sort) except -1:
        cdef int literal
        for literal in listed(lists, index):
            if self.large_depth:
                self.is_mentioned[max(literal, ~literal)] = True
            if literal >= 0:
                self.stack.push(4 * self.images[literal] + item_sort)
            else:
                self.stack.push(4 * self.images[~literal] + NEGATED)
        return 0

    cdef int _push_formula(self, int formula) except -1:
        cdef Py_ssize_t height = self.stack.size
        cdef int child
        if formula == NO_FORMULA:
            return 0
        if self.formula_codes[formula] >= 0:
            self.stack.push(self.formula_codes[formula])
            return 0
        cdef bint is_large = length(self.task.literals, formula) > MOST_LITERALS
        self.large_depth += is_large
        self._push_facts(self.task.literals, formula, FACT)
        for child in listed(self.task.children, formula):
            self._push_formula(child)
        self._close(height, OR if self.task.is_or[formula] else AND, 0)
        self.large_depth -= is_large
        if is_large:
            self.formula_codes[formula] = self.stack.back()
        return 0

    cdef int _push_table(self, int table) except -1:
        if self.table_codes[table] >= 0:
            self.stack.push(self.table_codes[table])
        else:
            self.large_depth += 1
            self._push_effect(table)
            self.large_depth -= 1
            self.table_codes[table] = self.stack.back()
        return 0

    cdef int _push_effect(self, int effect) except -1:
        cdef Py_ssize_t height = self.stack.size, draw_height
        cdef int fact, draw, branch, use
        for use in used(self.uses, effect):
            self._close(self.stack.size, USE, use)
        self._push_facts(self.task.adds, effect, ADDED)
        self._push_facts(self.task.deletes, effect, NEGATED)
        for fact in listed(self.task.deletes, effect):  # the default that takes its place
            fact = self.task.variable_starts[self.task.fact_variables[fact]]
            self.is_mentioned[fact] = self.is_mentioned[fact] or self.large_depth > 0
            self.stack.push(4 * self.images[fact] + FACT)
        for draw in listed(self.task.draws, effect):
            if table_of(&self.task, draw) >= 0:
                self._push_table(table_of(&self.task, draw))
                continue
            draw_height = self.stack.size
            self._push_formula(self.task.conditions[draw])
            for branch in range(self.task.branches.starts[draw], self.task.branches.starts[draw + 1]):
                self._push_effect(self.task.branches.items[branch])
                self._close(self.stack.size - 1, BRANCH, self.task.probabilities[branch])
            self._close(draw_height, DRAW, 0)
        return self._close(height, EFFECT, self.task.costs[effect])

    cdef int _close(self, Py_ssize_t height, Kind kind, double number) except -1:
        """Replaces the items from `height` on by their code."""
        sort(self.stack.data + height, self.stack.data + self.stack.size)
        self.stack.push(kind)
        memcpy(self.stack.extend(2), &number, sizeof(double))
        cdef int count = self.stack.size - height
        cdef int code = self.codes.intern_copy(self.stack.data + height, count)
        self.stack.size = height
        self.stack.push(4 * code + PART)
        self.steps += count
        return tick(self.monitor, count)
