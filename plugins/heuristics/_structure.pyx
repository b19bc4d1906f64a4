"""A ground task as compiled code reads it: its arrays, its causal graph and its formulas."""

cimport cython
from libcpp.algorithm cimport is_sorted, sort

from ssplan.containers cimport doubles_of, ints_of, lists_of
from ssplan.monitor cimport tick
from ssplan.plugins.shared.containers.lists cimport length, listed, members


class TooLarge(Exception):
    """Something built on a structure would take more work or memory than it is allowed."""


@cython.final
cdef class Structure:
    def __init__(self, task, Monitor monitor):
        self.task, self.monitor = task, monitor
        self.variable_count = task.variable_count
        self.variable_starts = ints_of(task.variable_starts)
        self.fact_variables = ints_of(task.fact_variables)
        self.preconditions = lists_of(task.preconditions)
        self.precondition_formulas = ints_of(task.precondition_formulas)
        self.action_effects = ints_of(task.action_effects)
        effects, formulas = task.effects, task.formulas
        self.adds, self.deletes = lists_of(effects.adds), lists_of(effects.deletes)
        self.draws = lists_of(effects.draws)
        self.draw_conditions = ints_of(effects.draw_conditions)
        self.branch_starts = ints_of(effects.branch_starts)
        self.branch_effects = ints_of(effects.branch_effects)
        self.branch_probabilities = doubles_of(effects.branch_probabilities)
        self.is_or = ints_of(formulas.is_or)
        self.literals, self.children = lists_of(formulas.literals), lists_of(formulas.children)
        self.truths.assign(len(formulas.is_or), MAYBE)
        self._is_selected.assign(len(formulas.is_or), False)

        cdef Array[int] scratch
        cdef int action, variable
        self.reads, self.writes = IntLists(), IntLists()
        for action in range(task.action_count):
            self._index_action(action, scratch)
        self.writers = self.writes.transposed(self.variable_count)
        self.clear_selection()
        self.select(task.goal_formula)
        self.list_selected_variables(scratch)
        in_formula = {variable for variable in scratch.data[:scratch.size]}
        self.goal_values = {}
        for fact in task.goal_facts.tolist():
            variable = self.fact_variables[fact]
            self.goal_values[variable] = fact - self.variable_starts[variable]
        self.goal_variables = tuple(sorted(in_formula.union(self.goal_values)))
        self.forgettable_variables = set(() if task.forgettable is None else task.forgettable.items.tolist())

    cdef int _index_action(self, int action, Array[int]& pending) except -1:
        cdef int effect, index, draw, branch
        self.clear_selection()
        self.select(self.precondition_formulas[action])
        for index in range(self.preconditions.starts[action], self.preconditions.starts[action + 1]):
            self.reads.items.push(self.fact_variables[self.preconditions.items[index]])
        pending.push(self.action_effects[action])
        while pending.size:
            effect = pending.pop()
            self.spend(5)
            for index in range(self.adds.starts[effect], self.adds.starts[effect + 1]):
                self.writes.items.push(self.fact_variables[self.adds.items[index]])
            for index in range(self.deletes.starts[effect], self.deletes.starts[effect + 1]):
                self.writes.items.push(self.fact_variables[self.deletes.items[index]])
            for draw in listed(self.draws, effect):
                self.select(self.draw_conditions[draw])
                for branch in range(self.branch_starts[draw], self.branch_starts[draw + 1]):
                    pending.push(self.branch_effects[branch])
        self.list_selected_variables(self.reads.items)
        self.reads.close_as_set()
        return self.writes.close_as_set()

    def causes(self, int variable):
        """The variables that actions read when they write `variable`, ascending."""
        return _related(self, self.reads, variable)

    def companions(self, int variable):
        """The variables that actions write along with `variable`, ascending."""
        return _related(self, self.writes, variable)

    cdef int spend(self, Py_ssize_t work) except -1:
        self.work += work
        return tick(self.monitor, work)

    cdef void clear_selection(self) noexcept:
        while self.selection.size:
            self._is_selected[self.selection.pop()] = False

    cdef int select(self, int formula) except -1:
        """Adds a formula, which may be `TRUE`, to those that `evaluate` works on."""
        if formula < 0 or self._is_selected[formula]:
            return 0
        cdef int done = self.selection.size, child
        self._is_selected[formula] = True
        self.selection.push(formula)
        while done < self.selection.size:
            formula = self.selection[done]
            done += 1
            for child in listed(self.children, formula):
                if not self._is_selected[child]:
                    self._is_selected[child] = True
                    self.selection.push(child)
        return 0

    cdef int list_selected_variables(self, Array[int]& variables) except -1:
        """Appends the variables of the selected formulas, with repeats."""
        cdef int formula, literal
        for formula in self.selection.data[:self.selection.size]:
            self.work += 1 + (self.literals.starts[formula + 1] - self.literals.starts[formula]) // 4
            for literal in listed(self.literals, formula):
                variables.push(self.fact_variables[literal if literal >= 0 else ~literal])
        return 0

    cdef void evaluate(self, const int* facts) noexcept:
        """Sets the selected formulas' `truths`, given each variable's fact, or -1 where that is unknown."""
        cdef int formula, index, literal, fact, held
        cdef char truth, part
        if not is_sorted(self.selection.data, self.selection.data + self.selection.size):
            sort(self.selection.data, self.selection.data + self.selection.size)
        for formula in self.selection.data[:self.selection.size]:
            self.work += 1 + (self.literals.starts[formula + 1] - self.literals.starts[formula]) // 4
            truth = NO if self.is_or[formula] else YES
            for literal in listed(self.literals, formula):
                fact = literal if literal >= 0 else ~literal
                held = facts[self.fact_variables[fact]]
                part = MAYBE if held < 0 else YES if (held == fact) == (literal >= 0) else NO
                truth = max(truth, part) if self.is_or[formula] else min(truth, part)
            for index in range(self.children.starts[formula], self.children.starts[formula + 1]):
                part = self.truths[self.children.items[index]]
                truth = max(truth, part) if self.is_or[formula] else min(truth, part)
            self.truths[formula] = truth


cdef list _related(Structure structure, IntLists variables_by_action, int variable):
    cdef Array[char] found
    cdef int action, other
    found.assign(structure.variable_count, False)
    for action in members(structure.writers, variable):
        structure.spend(1 + length(variables_by_action, action) // 8)
        for other in members(variables_by_action, action):
            found[other] = True
    return [other for other in range(structure.variable_count) if found[other] and other != variable]
