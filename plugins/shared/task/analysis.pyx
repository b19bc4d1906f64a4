"""A ground task's causal graph, and its formulas in three-valued logic."""

cimport cython
from libcpp.algorithm cimport is_sorted, sort

from ssplan.monitor cimport tick
from ssplan.native.task_view cimport length as list_length, listed, view_of
from ssplan.plugins.shared.containers.lists cimport length, members


class TooLarge(Exception):
    """Something built on an analysis would take more work or memory than it is allowed."""


@cython.final
cdef class TaskAnalysis:
    def __init__(self, task, Monitor monitor):
        self.task, self.view, self.monitor = task, view_of(task), monitor
        self.truths.assign(self.view.formula_count, MAYBE)
        self._is_selected.assign(self.view.formula_count, False)
        cdef Array[int] scratch
        cdef int action, variable
        self.reads, self.writes = IntLists(), IntLists()
        for action in range(task.action_count):
            self._index_action(action, scratch)
        self.writers = self.writes.transposed(self.view.variable_count)
        self.clear_selection()
        self.select(task.goal_formula)
        self.list_selected_variables(scratch)
        in_formula = {variable for variable in scratch.data[:scratch.size]}
        self.goal_values = {}
        for fact in task.goal_facts.tolist():
            variable = self.view.fact_variables[fact]
            self.goal_values[variable] = fact - self.view.variable_starts[variable]
        self.goal_variables = tuple(sorted(in_formula.union(self.goal_values)))
        self.forgettable_variables = set(() if task.forgettable is None else task.forgettable.items.tolist())

    cdef int _index_action(self, int action, Array[int]& pending) except -1:
        cdef int effect, fact, draw, branch
        self.clear_selection()
        self.select(self.view.precondition_formulas[action])
        for fact in listed(self.view.preconditions, action):
            self.reads.items.push(self.view.fact_variables[fact])
        pending.push(self.view.action_effects[action])
        while pending.size:
            effect = pending.pop()
            self.spend(5)
            for fact in listed(self.view.adds, effect):
                self.writes.items.push(self.view.fact_variables[fact])
            for fact in listed(self.view.deletes, effect):
                self.writes.items.push(self.view.fact_variables[fact])
            for draw in listed(self.view.draws, effect):
                self.select(self.view.conditions[draw])
                for branch in listed(self.view.branches, draw):
                    pending.push(branch)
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
            for child in listed(self.view.children, formula):
                if not self._is_selected[child]:
                    self._is_selected[child] = True
                    self.selection.push(child)
        return 0

    cdef int list_selected_variables(self, Array[int]& variables) except -1:
        """Appends the variables of the selected formulas, with repeats."""
        cdef int formula, literal
        for formula in self.selection.data[:self.selection.size]:
            self.work += 1 + list_length(self.view.literals, formula) // 4
            for literal in listed(self.view.literals, formula):
                variables.push(self.view.fact_variables[literal if literal >= 0 else ~literal])
        return 0

    cdef void evaluate(self, const int* facts) noexcept:
        """Sets the selected formulas' `truths`, given each variable's fact, or -1 where that is unknown."""
        cdef int formula, child, literal, fact, held
        cdef char truth, part
        if not is_sorted(self.selection.data, self.selection.data + self.selection.size):
            sort(self.selection.data, self.selection.data + self.selection.size)
        for formula in self.selection.data[:self.selection.size]:
            self.work += 1 + list_length(self.view.literals, formula) // 4
            truth = NO if self.view.is_or[formula] else YES
            for literal in listed(self.view.literals, formula):
                fact = literal if literal >= 0 else ~literal
                held = facts[self.view.fact_variables[fact]]
                part = MAYBE if held < 0 else YES if (held == fact) == (literal >= 0) else NO
                truth = max(truth, part) if self.view.is_or[formula] else min(truth, part)
            for child in listed(self.view.children, formula):
                part = self.truths[child]
                truth = max(truth, part) if self.view.is_or[formula] else min(truth, part)
            self.truths[formula] = truth


cdef list _related(TaskAnalysis analysis, IntLists variables_by_action, int variable):
    cdef Array[char] found
    cdef int action, other
    found.assign(analysis.view.variable_count, False)
    for action in members(analysis.writers, variable):
        analysis.spend(1 + length(variables_by_action, action) // 8)
        for other in members(variables_by_action, action):
            found[other] = True
    return [other for other in range(analysis.view.variable_count) if found[other] and other != variable]
