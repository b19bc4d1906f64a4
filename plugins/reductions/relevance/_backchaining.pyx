"""Works back from the goal to the variables and actions that can matter.

A fact is *wanted* if the goal or a relevant action's precondition asks for it, and its variable then
*matters*. An effect or draw is *helpful* if it can make a wanted fact true, and an action is relevant if its
effect is helpful. Any other action leads only to states that are no better. An effect or draw is *felt* if it
has a cost, takes a resource or changes a variable that matters, and *used* if it is part of a relevant
action. The condition of a draw that is both must be known *exactly*, so all facts of its variables are
wanted.
"""

from libc.math cimport INFINITY

from ssplan.containers cimport Lists, ints_of
from ssplan.monitor cimport Monitor
from ssplan.native.task_view cimport NO_FORMULA, listed, view_of
from ssplan.native.uses cimport has_uses, uses_of
from ssplan.plugins.shared.task.reachability cimport Flood, default_of, opposite_of


cdef class _Relevance(Flood):
    """The nodes are the facts, and from these offsets on the rest. Effects come before draws."""

    cdef int matters, exact, asked, read, helpful, felt, used, actions
    cdef const int* changing

    def analyse(self, task, changing_variables, allowed_actions, bint every_action, Monitor monitor):
        self.task, self.monitor, self.changing = view_of(task), monitor, ints_of(changing_variables)
        self.allocate(self.task.fact_count)
        self.matters = self.allocate(self.task.variable_count)
        self.exact = self.allocate(self.task.variable_count)
        self.asked = self.allocate(self.task.formula_count)
        self.read = self.allocate(self.task.formula_count)
        self.helpful = self.allocate(self.task.effect_count + self.task.draw_count)
        self.felt = self.allocate(self.task.effect_count + self.task.draw_count)
        self.used = self.allocate(self.task.effect_count + self.task.draw_count)
        self.actions = self.allocate(self.task.action_count)
        self._link_effects(uses_of(task))

        cdef const int* allowed = ints_of(allowed_actions)
        cdef int action
        for action in range(self.task.action_count):
            if allowed[action]:
                self.link(self.helpful + self.task.action_effects[action], self.actions + action)
                # A format's check of costs must see a faulty one.
                if every_action or not 0 <= self.task.minimum_costs[action] < INFINITY:
                    self.mark(self.actions + action)
        for fact in task.goal_facts:
            self._want(fact)
        if task.goal_formula != NO_FORMULA:
            self.mark(self.asked + task.goal_formula)
        self.run()
        variables = self.flags(self.matters, self.task.variable_count)
        return variables, self.flags(self.actions, self.task.action_count)

    cdef int _link_effects(self, Lists uses) except -1:
        cdef int effect, draw, item, draws = self.task.effect_count
        cdef bint needs_felt = False
        for draw in range(self.task.draw_count):
            needs_felt |= self.task.conditions[draw] != NO_FORMULA
            for effect in listed(self.task.branches, draw):
                self.link(self.helpful + effect, self.helpful + draws + draw)
                self.link(self.felt + effect, self.felt + draws + draw)
        for effect in range(self.task.effect_count):
            if self.task.costs[effect] != 0 or has_uses(uses, effect):
                self.mark(self.felt + effect)
            for item in listed(self.task.adds, effect):
                self._link_change(item, effect, needs_felt)
            for item in listed(self.task.deletes, effect):
                self._link_change(default_of(&self.task, item), effect, needs_felt)
                # Of several facts, only this one gives way to the default.
                if opposite_of(&self.task, item) < 0:
                    self.link(default_of(&self.task, item), item)
            for draw in listed(self.task.draws, effect):
                self.link(self.helpful + draws + draw, self.helpful + effect)
                self.link(self.felt + draws + draw, self.felt + effect)
        return 0

    cdef inline int _link_change(self, int fact, int effect, bint needs_felt) except -1:
        self.link(fact, self.helpful + effect)
        if needs_felt:
            self.link(self.matters + self.task.fact_variables[fact], self.felt + effect)
        return 0

    cdef inline int _want(self, int fact) except -1:
        return self.mark(fact) if self.changing[self.task.fact_variables[fact]] else 0

    cdef int visit(self, int node) except -1:
        cdef int item, first, draws = self.task.effect_count
        if node >= self.actions:
            node -= self.actions
            for item in listed(self.task.preconditions, node):
                self._want(item)
            if self.task.precondition_formulas[node] != NO_FORMULA:
                self.mark(self.asked + self.task.precondition_formulas[node])
            self.mark(self.used + self.task.action_effects[node])
        elif node >= self.used + draws:
            node -= self.used + draws
            for item in listed(self.task.branches, node):
                self.mark(self.used + item)
            self._read_condition(node)
        elif node >= self.used:
            node -= self.used
            for item in listed(self.task.draws, node):
                self.mark(self.used + draws + item)
        elif node >= self.felt + draws:
            self._read_condition(node - self.felt - draws)
        elif self.asked <= node < self.helpful:
            first = self.read if node >= self.read else self.asked
            node -= first
            for item in listed(self.task.literals, node):
                if item < 0 and opposite_of(&self.task, ~item) >= 0:
                    item = opposite_of(&self.task, ~item)
                if item < 0 or first == self.read:
                    self.mark(self.exact + self.task.fact_variables[max(item, ~item)])
                else:
                    self._want(item)
            for item in listed(self.task.children, node):
                self.mark(first + item)
        elif self.exact <= node < self.asked:
            node -= self.exact
            for item in range(self.task.variable_starts[node], self.task.variable_starts[node + 1]):
                self._want(item)
        elif node < self.matters:
            self.mark(self.matters + self.task.fact_variables[node])
        return 0

    cdef int _read_condition(self, int draw) except -1:
        cdef int offset = self.task.effect_count + draw
        if self.marked[self.used + offset] and self.marked[self.felt + offset]:
            if self.task.conditions[draw] != NO_FORMULA:
                self.mark(self.read + self.task.conditions[draw])
        return 0


def relevant(task, changing_variables, allowed_actions, every_action, monitor):
    """Flags for the changing variables, and for the allowed actions, that can matter to the goal or the cost.

    With `every_action`, all allowed actions count as relevant.
    """
    return _Relevance().analyse(task, changing_variables, allowed_actions, every_action, monitor)
