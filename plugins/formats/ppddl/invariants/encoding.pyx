"""Rewrites a task over binary variables into one over finite-domain variables.

While an action is rewritten, the *context* is the facts that its precondition, and the conditions on the path
through its effect tree, require. They settle other conditions, and most deletes.
"""

from ssplan.containers cimport Array, Lists, ints_of
from ssplan.monitor cimport Monitor, tick
from ssplan.native.task_view cimport NO_FORMULA, TaskView, length, listed, row, view_of
from ssplan.native.uses cimport uses_of
from ssplan.plugins.shared.task.assembler cimport (
    ALWAYS, FAILS, HOLDS, NEVER, Branch, Mark, Assembler, add_costs,
)

import numpy as np


cdef struct Variable:
    int first
    bint is_binary
    bint has_none  # if not, every outcome that deletes its fact adds another
    int value  # -1 if the context leaves it open
    int sure_adds  # on the path
    int possible_adds  # anywhere in the tree, except in branches that the path excludes
    int possible_deletes


cdef class Encoder:
    """`atom_facts` gives each atom's new fact, or -1 if its value in `truths` never changes."""

    cdef TaskView task
    cdef Lists uses
    cdef Assembler assembler
    cdef Monitor monitor
    cdef object source
    cdef Array[Variable] variables
    cdef Array[int] fact_variables
    cdef Array[int] terms  # of each old fact
    cdef Array[int] trail

    def __init__(self, task, atom_facts, truths, variable_starts, has_none, Monitor monitor):
        self.task, self.source, self.monitor = view_of(task), task, monitor
        self.uses = uses_of(task)
        cdef int start, stop, fact
        for start, stop, none in zip(variable_starts, variable_starts[1:], has_none):
            self.fact_variables.resize(stop, self.variables.size)
            self.variables.push(Variable(start, stop - start == 2, none, -1, 0, 0, 0))
        for fact, truth in zip(atom_facts, truths):
            if fact < 0:
                self.terms.push(NEVER if truth else ALWAYS)
                self.terms.push(ALWAYS if truth else NEVER)
                continue
            start = self._variable(fact).first
            if self._variable(fact).is_binary:
                self.terms.push(4 * (2 * start + 1 - fact) + HOLDS)
            else:
                self.terms.push(4 * fact + FAILS)
            self.terms.push(4 * fact + HOLDS)

    def run(self, allowed_actions):
        """What `Assembler.arrays` returns; the origins are the old actions."""
        fact_variables = [each for each in self.fact_variables.data[:self.fact_variables.size]]
        self.assembler = Assembler(np.array(fact_variables, np.int32))
        goal_facts = self.source.goal_facts
        self._assume(ints_of(goal_facts), len(goal_facts))
        self.assembler.terms.push(self._translate(self.source.goal_formula))
        self.assembler.close_goal()
        self._retract(0)
        cdef const int* allowed = ints_of(allowed_actions)
        cdef int action
        for action in range(self.task.action_count):
            if allowed[action]:
                self._encode_action(action)
                self.assembler.terms.clear()
                self._retract(0)
        return self.assembler.arrays()

    cdef int _encode_action(self, int action) except -1:
        if not self._assume(row(self.task.preconditions, action), length(self.task.preconditions, action)):
            return 0
        self.assembler.terms.push(self._translate(self.task.precondition_formulas[action]))
        if self.assembler.terms.back() == NEVER:
            return 0
        cdef int effect = self.task.action_effects[action]
        cdef Mark mark = self.assembler.mark()
        self._count_changes(effect, 1)
        cdef double cost = add_costs(self.task.action_costs[action], self._effect(effect))
        self._count_changes(effect, -1)
        effect = self.assembler.close_effect(mark, 0)
        return self.assembler.close_action(action, effect, cost)

    cdef double _effect(self, int effect) except? -1:
        """Pushes an effect's parts, and returns the expected cost of those that have no condition."""
        cdef int draw
        cdef double cost = self.task.costs[effect]
        self._count_sure_adds(effect, 1)
        self._push_adds(effect)
        self._push_deletes(effect)
        self.assembler.push_uses(self.uses, effect)
        for draw in listed(self.task.draws, effect):
            cost = add_costs(cost, self._draw(draw))
        self._count_sure_adds(effect, -1)
        return cost

    cdef double _draw(self, int draw) except? -1:
        cdef Py_ssize_t trail_height = self.trail.size, height = self.assembler.branches.size
        cdef int condition = self._assume_condition(self.task.conditions[draw])
        cdef int index, branch, first = self.task.branches.starts[draw]
        cdef int count = length(self.task.branches, draw)
        cdef double cost, expected = 0
        cdef Mark mark = self.assembler.mark()
        if condition != NEVER:
            self._count_branches(draw, -1)
            for index in range(first, first + count):
                branch = self.task.branches.items[index]
                self._count_changes(branch, 1)
                cost = self._effect(branch)
                self._count_changes(branch, -1)
                if condition == ALWAYS:
                    expected, cost = add_costs(expected, self.task.probabilities[index] * cost), 0
                branch = self.assembler.close_effect(mark, cost)
                self.assembler.branches.push(Branch(self.task.probabilities[index], branch))
            self._count_branches(draw, 1)
            self.assembler.close_draw(height, condition)
        self._retract(trail_height)
        return expected

    cdef int _push_adds(self, int effect) except -1:
        cdef int old, fact
        cdef Variable* variable
        # This effect's own deletes lose against its adds. One elsewhere may need the add that undoes it.
        self._count_deletes(effect, -1)
        for old in listed(self.task.adds, effect):
            if self.terms[old] >= 0:
                fact = self.terms[old] >> 2
                variable = self._variable(fact)
                if variable.value != fact or (variable.has_none and variable.possible_deletes):
                    self.assembler.adds.push(fact)
        self._count_deletes(effect, 1)
        return 0

    cdef int _push_deletes(self, int effect) except -1:
        cdef int old, fact
        cdef Variable* variable
        for old in listed(self.task.deletes, effect):
            if self.terms[old] < 0:
                continue
            fact = self.terms[old] >> 2
            variable = self._variable(fact)
            if variable.sure_adds or not variable.has_none or variable.value not in (-1, fact):
                continue
            if not variable.possible_adds and (variable.is_binary or variable.value == fact):
                self.assembler.adds.push(variable.first)
            else:
                self.assembler.deletes.push(fact)
        return 0

    cdef int _count_changes(self, int effect, int change) except -1:
        cdef int item
        tick(self.monitor, 2 + length(self.task.adds, effect) + length(self.task.deletes, effect))
        for item in listed(self.task.adds, effect):
            if self.terms[item] >= 0:
                self._variable(self.terms[item] >> 2).possible_adds += change
        self._count_deletes(effect, change)
        for item in listed(self.task.draws, effect):
            self._count_branches(item, change)
        return 0

    cdef int _count_branches(self, int draw, int change) except -1:
        cdef int branch
        for branch in listed(self.task.branches, draw):
            self._count_changes(branch, change)
        return 0

    cdef inline void _count_deletes(self, int effect, int change) noexcept:
        cdef int old
        for old in listed(self.task.deletes, effect):
            if self.terms[old] >= 0:
                self._variable(self.terms[old] >> 2).possible_deletes += change

    cdef inline void _count_sure_adds(self, int effect, int change) noexcept:
        cdef int old
        for old in listed(self.task.adds, effect):
            if self.terms[old] >= 0:
                self._variable(self.terms[old] >> 2).sure_adds += change

    cdef int _assume_condition(self, int formula) except? -3:
        """Extends the context by a draw's condition, and returns the condition's new term."""
        if formula == NO_FORMULA or self.task.is_or[formula]:
            return self._translate(formula)
        cdef Py_ssize_t height = self.assembler.terms.size
        self._assume(row(self.task.literals, formula), length(self.task.literals, formula))
        self._push_children(formula)
        return self.assembler.close_junction(height, False)

    cdef bint _assume(self, int* old_facts, int count) except -1:
        """Extends the context by a conjunction, and pushes its terms. False if one of them is `NEVER`."""
        cdef int old, term
        cdef bint possible = True
        tick(self.monitor, 2 + count)
        for old in old_facts[:count]:
            term = self._literal(old)
            if term >= 0 and term & 3 == HOLDS:
                self._variable(term >> 2).value = term >> 2
                self.trail.push(term >> 2)
                self.assembler.terms.push(term)
        for old in old_facts[:count]:
            term = self._literal(old)
            if term != ALWAYS:
                self.assembler.terms.push(term)
                possible &= term != NEVER
        return possible

    cdef int _translate(self, int formula) except? -3:
        if formula == NO_FORMULA:
            return ALWAYS
        cdef Py_ssize_t height = self.assembler.terms.size
        cdef int old
        tick(self.monitor, 5 + length(self.task.literals, formula))
        for old in listed(self.task.literals, formula):
            self.assembler.terms.push(self._literal(old))
        self._push_children(formula)
        return self.assembler.close_junction(height, self.task.is_or[formula])

    cdef int _push_children(self, int formula) except -1:
        cdef int child
        for child in listed(self.task.children, formula):
            self.assembler.terms.push(self._translate(child))
        return 0

    cdef inline int _literal(self, int old) noexcept:
        cdef int term = self.terms[old]
        if term < 0 or self._variable(term >> 2).value < 0:
            return term
        return ALWAYS if (self._variable(term >> 2).value == term >> 2) == (term & 3 == HOLDS) else NEVER

    cdef inline void _retract(self, Py_ssize_t height) noexcept:
        while self.trail.size > height:
            self._variable(self.trail.pop()).value = -1

    cdef inline Variable* _variable(self, int fact) noexcept:
        return &self.variables[self.fact_variables[fact]]
