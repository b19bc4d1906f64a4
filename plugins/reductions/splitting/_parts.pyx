"""Restates a task with an action for each way to decide the conditions in an action's effect.

The *context* is the precondition and the conditions that have been decided so far, with the facts that they
imply. While it leaves a condition open, both answers are tried. Each context that leaves none open is a
*part*: the context is its precondition, and its effect has no conditions. So exactly one part applies
wherever the action does. Conditions are decided as wholes, since an order among their atoms would spoil
symmetries.
"""

from ssplan.containers cimport Array, Lists
from ssplan.monitor cimport Monitor, tick
from ssplan.native.task_view cimport NO_FORMULA, TaskView, length, listed, view_of
from ssplan.native.uses cimport uses_of
from ssplan.plugins.shared.task.assembler cimport (
    ALWAYS, FAILS, HOLDS, NEVER, Assembler, Branch, Mark, add_costs,
)
from ssplan.plugins.shared.task.reachability cimport opposite_of

cdef enum:
    NO, YES, OPEN

# A task may grow by this many actions, or to twice its size.
cdef Py_ssize_t MOST_NEW_ACTIONS = 100_000


def split(task, int max_parts, Monitor monitor):
    """What `Assembler.arrays` returns, with the old actions as origins. None if no action is split."""
    cdef _Splitter splitter = _Splitter(task, monitor)
    cdef Array[int] counts
    cdef int action, count
    cdef Py_ssize_t added
    for action in range(task.action_count):
        counts.push(splitter.count_parts(action, max_parts))
    # One limit for all actions treats symmetric ones alike.
    while True:
        added = 0
        for count in counts.data[:counts.size]:
            added += count - 1 if 0 < count <= max_parts else 0
        if added <= max(MOST_NEW_ACTIONS, counts.size):
            break
        max_parts //= 2
    if added == 0:
        return None
    splitter.assembler = Assembler(task.fact_variables)
    splitter.add_goal(task.goal_facts)
    for action in range(task.action_count):
        splitter.add_action(action, counts[action] <= max_parts)
    return splitter.assembler.arrays()


cdef class _Splitter:
    cdef TaskView task
    cdef Lists uses
    cdef Monitor monitor
    cdef Assembler assembler  # None while parts are only counted
    cdef Array[char] conditional  # by effect: whether its tree has a condition
    cdef Array[int] values  # by variable: its fact in the context, or -1
    cdef Array[int] facts  # of the context
    cdef Array[char] answers  # by formula
    cdef Array[int] decided  # the formulas that have an answer
    cdef int action
    cdef int parts_left  # before counting stops
    cdef bint keeps_a_condition  # in the effect that is being pushed

    def __init__(self, task, Monitor monitor):
        self.task, self.uses, self.monitor = view_of(task), uses_of(task), monitor
        self.values.assign(self.task.variable_count, -1)
        self.answers.assign(self.task.formula_count, OPEN)
        cdef int effect, draw, branch
        cdef bint found
        for effect in range(self.task.effect_count):
            tick(monitor, 1 + length(self.task.draws, effect))
            found = False
            for draw in listed(self.task.draws, effect):
                found |= self.task.conditions[draw] != NO_FORMULA
                for branch in listed(self.task.branches, draw):
                    found |= self.conditional[branch]
            self.conditional.push(found)

    cdef int count_parts(self, int action, int most) except -1:
        """Stops at `most + 1`."""
        if not self.conditional[self.task.action_effects[action]]:
            return 1
        self.parts_left = most + 1
        if self._enter(action):
            self._branch()
        self._retract(0, 0)
        return most + 1 - self.parts_left

    cdef int add_goal(self, facts) except -1:
        cdef int fact
        for fact in facts:
            self.assembler.terms.push(4 * fact + HOLDS)
        self.assembler.terms.push(self._term(self.task.goal_formula, True))
        return self.assembler.close_goal()

    cdef int add_action(self, int action, bint in_parts) except -1:
        self.parts_left = 1 << 30
        if self._enter(action):
            if in_parts:
                self._branch()
            else:
                self._add_part()
        self._retract(0, 0)
        return 0

    cdef int _branch(self) except -1:
        cdef Py_ssize_t facts = self.facts.size, decided = self.decided.size
        cdef int condition = self._open_condition(self.task.action_effects[self.action])
        cdef bint answer
        if condition == NO_FORMULA:
            self.parts_left -= 1
            return 0 if self.assembler is None else self._add_part()
        # Each answer but the last leaves a part behind, unless it is contradictory.
        if self.assembler is None and decided > 4 * self.parts_left + 64:
            self.parts_left = 0
        for answer in (True, False):
            if self.parts_left and self._decide(condition, answer):
                self._branch()
            self._retract(facts, decided)
        return 0

    cdef int _open_condition(self, int effect) except -2:
        """The first that the context leaves open, among those whose draw can be reached."""
        cdef int draw, branch, truth, found
        if not self.conditional[effect]:
            return NO_FORMULA
        for draw in listed(self.task.draws, effect):
            truth = self._answer(self.task.conditions[draw])
            if truth == OPEN:
                return self.task.conditions[draw]
            if truth == YES:
                for branch in listed(self.task.branches, draw):
                    found = self._open_condition(branch)
                    if found != NO_FORMULA:
                        return found
        return NO_FORMULA

    # The context. The methods that extend it return False if they find it contradictory.

    cdef bint _enter(self, int action) except -1:
        cdef int fact, formula = self.task.precondition_formulas[action]
        self.action = action
        tick(self.monitor, 2 + length(self.task.preconditions, action))
        for fact in listed(self.task.preconditions, action):
            self._assume_literal(fact)
        return formula == NO_FORMULA or self._decide(formula, True)

    cdef bint _decide(self, int formula, bint answer) except -1:
        self.answers[formula] = answer
        self.decided.push(formula)
        self._assume(formula, answer)
        for formula in self.decided.data[:self.decided.size]:
            if self._truth(formula) == 1 - self.answers[formula]:
                return False
        return True

    cdef int _assume(self, int formula, bint answer) except -1:
        """Adds the facts that the answer plainly implies."""
        cdef int item, count = length(self.task.literals, formula) + length(self.task.children, formula)
        if (self.task.is_or[formula] != 0) != answer or count == 1:
            for item in listed(self.task.literals, formula):
                self._assume_literal(item if answer else ~item)
            for item in listed(self.task.children, formula):
                self._assume(item, answer)
        return 0

    cdef int _assume_literal(self, int literal) except -1:
        cdef int fact = self._positive(literal)
        if fact >= 0 and self.values[self.task.fact_variables[fact]] < 0:
            self.values[self.task.fact_variables[fact]] = fact
            self.facts.push(fact)
        return 0

    cdef void _retract(self, Py_ssize_t facts, Py_ssize_t decided) noexcept:
        while self.facts.size > facts:
            self.values[self.task.fact_variables[self.facts.pop()]] = -1
        while self.decided.size > decided:
            self.answers[self.decided.pop()] = OPEN

    cdef inline int _positive(self, int literal) noexcept:
        """A negation on a variable of two facts is its other fact."""
        cdef int opposite = -1 if literal >= 0 else opposite_of(&self.task, ~literal)
        return opposite if opposite >= 0 else literal

    cdef int _answer(self, int formula) except -1:
        if formula == NO_FORMULA:
            return YES
        return self._truth(formula) if self.answers[formula] == OPEN else self.answers[formula]

    cdef int _truth(self, int formula) except -1:
        """What the context's facts alone say."""
        cdef int item, truth, decisive = self.task.is_or[formula] != 0, result = 1 - decisive
        tick(self.monitor, 1 + length(self.task.literals, formula))
        for item in listed(self.task.literals, formula):
            truth = self._literal_truth(item)
            if truth == decisive:
                return decisive
            result = OPEN if truth == OPEN else result
        for item in listed(self.task.children, formula):
            truth = self._truth(item)
            if truth == decisive:
                return decisive
            result = OPEN if truth == OPEN else result
        return result

    cdef inline int _literal_truth(self, int literal) noexcept:
        cdef int fact = max(literal, ~literal), value = self.values[self.task.fact_variables[fact]]
        return OPEN if value < 0 else (value == fact) == (literal >= 0)

    # Writing the new task.

    cdef int _add_part(self) except -1:
        cdef Mark mark = self.assembler.mark()
        cdef int item, root = self.task.action_effects[self.action]
        self.keeps_a_condition = False
        cdef double cost = add_costs(self.task.action_costs[self.action], self._push_effect(root))
        if not self.keeps_a_condition:
            cost = max(cost, self.task.minimum_costs[self.action])
        for item in self.facts.data[:self.facts.size]:
            self.assembler.terms.push(4 * item + HOLDS)
        for item in self.decided.data[:self.decided.size]:
            self.assembler.terms.push(self._term(item, self.answers[item]))
        return self.assembler.close_action(self.action, self.assembler.close_effect(mark, 0), cost)

    cdef double _push_effect(self, int effect) except? -1:
        """Pushes an effect's parts, and returns the expected cost of those that have no condition."""
        cdef double cost = self.task.costs[effect]
        cdef int item
        tick(self.monitor, 5 + length(self.task.adds, effect) + length(self.task.deletes, effect))
        self.assembler.push_uses(self.uses, effect)
        for item in listed(self.task.adds, effect):
            self.assembler.adds.push(item)
        for item in listed(self.task.deletes, effect):
            if self._literal_truth(item) != NO:
                self.assembler.deletes.push(item)
        for item in listed(self.task.draws, effect):
            cost = add_costs(cost, self._push_draw(item))
        return cost

    cdef double _push_draw(self, int draw) except? -1:
        cdef int index, branch, condition = ALWAYS, truth = self._answer(self.task.conditions[draw])
        if truth == NO:
            return 0
        if truth == OPEN:
            condition, self.keeps_a_condition = self._term(self.task.conditions[draw], True), True
            if condition == NEVER:
                return 0
        cdef Py_ssize_t height = self.assembler.branches.size
        cdef Mark mark = self.assembler.mark()
        cdef double cost, expected = 0
        for index in range(self.task.branches.starts[draw], self.task.branches.starts[draw + 1]):
            cost = self._push_effect(self.task.branches.items[index])
            if condition == ALWAYS:
                expected, cost = add_costs(expected, self.task.probabilities[index] * cost), 0
            branch = self.assembler.close_effect(mark, cost)
            self.assembler.branches.push(Branch(self.task.probabilities[index], branch))
        self.assembler.close_draw(height, condition)
        return expected

    cdef int _term(self, int formula, bint answer) except? -3:
        """That the formula has this answer, simplified by the context's facts."""
        if formula == NO_FORMULA:
            return ALWAYS
        cdef Py_ssize_t height = self.assembler.terms.size
        cdef int item, truth
        tick(self.monitor, 5 + length(self.task.literals, formula))
        for item in listed(self.task.literals, formula):
            item = self._positive(item if answer else ~item)
            truth = self._literal_truth(item)
            if truth != OPEN:
                self.assembler.terms.push(ALWAYS if truth == YES else NEVER)
            else:
                self.assembler.terms.push(4 * item + HOLDS if item >= 0 else 4 * ~item + FAILS)
        for item in listed(self.task.children, formula):
            self.assembler.terms.push(self._term(item, answer))
        return self.assembler.close_junction(height, (self.task.is_or[formula] != 0) == answer)
