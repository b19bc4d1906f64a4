"""What can happen, and what can matter, in a task over binary variables.

Fact `f` and fact `f ^ 1` are an atom's two truth values, and formulas have only positive literals.
"""

from libc.math cimport INFINITY, isnan

from ssplan.containers cimport Array, doubles_of, ints_of
from ssplan.monitor cimport Monitor, tick
from ssplan.task_view cimport NO_FORMULA, TaskView, length, row, view_of

import numpy as np


cdef struct Link:
    int target
    int next


cdef class _Flood:
    """Marks nodes and visits each marked one once. A link from a node is followed when that is visited."""

    cdef TaskView task
    cdef Monitor monitor
    cdef Array[char] marked
    cdef Array[int] pending
    cdef Array[int] first_links
    cdef Array[Link] links

    cdef int _allocate(self, int count) except -1:
        """Makes more nodes, and returns the first."""
        self.marked.resize(self.marked.size + count, False)
        self.first_links.resize(self.marked.size, -1)
        return self.marked.size - count

    cdef inline int _link(self, int source, int target) except -1:
        self.links.push(Link(target, self.first_links[source]))
        self.first_links[source] = self.links.size - 1
        return tick(self.monitor, 1)

    cdef inline int _mark(self, int node) except -1:
        if not self.marked[node]:
            self.marked[node] = True
            self.pending.push(node)
        return tick(self.monitor, 1)

    cdef int _run(self) except -1:
        cdef int node, link
        while self.pending.size:
            node = self.pending.pop()
            self._visit(node)
            link = self.first_links[node]
            while link >= 0:
                self._follow(self.links[link].target)
                link = self.links[link].next
        return 0

    cdef int _visit(self, int node) except -1:
        return 0

    cdef int _follow(self, int target) except -1:
        return self._mark(target)

    cdef object _flags(self, int first, int count):
        flags = np.empty(count, np.int32)
        cdef int* values = ints_of(flags)
        cdef int index
        for index in range(count):
            values[index] = self.marked[first + index]
        return flags


cdef class _Reachability(_Flood):
    """The nodes are the facts, and from these offsets on the rest. A link is a node that waits."""

    cdef int formulas, effects, draws, actions
    cdef Array[int] operands_missing

    def run(self, task, allowed_actions, Monitor monitor):
        self.task, self.monitor = view_of(task), monitor
        self._allocate(self.task.fact_count)
        self.formulas = self._allocate(self.task.formula_count)
        self.effects = self._allocate(self.task.effect_count)
        self.draws = self._allocate(self.task.draw_count)
        self.actions = self._allocate(self.task.action_count)
        cdef int index, item
        for index in range(self.task.formula_count):
            item = length(self.task.literals, index) + length(self.task.children, index)
            self.operands_missing.push(1 if self.task.is_or[index] else item)
            if self.operands_missing[index] == 0:
                self._mark(self.formulas + index)
            for item in row(self.task.literals, index)[:length(self.task.literals, index)]:
                self._link(item, self.formulas + index)
            for item in row(self.task.children, index)[:length(self.task.children, index)]:
                self._link(self.formulas + item, self.formulas + index)
        cdef int* initial_facts = ints_of(task.initial_states)
        for item in initial_facts[:task.initial_states.size]:
            self._mark(item)
        cdef const int* allowed = ints_of(allowed_actions)
        for index in range(self.task.action_count):
            self._run()
            if allowed[index]:
                self._follow(self.actions + index)
        self._run()
        return self._flags(0, self.task.fact_count), self._flags(self.actions, self.task.action_count)

    cdef int _follow(self, int target) except -1:
        cdef int fact, formula, action = target - self.actions
        if action >= 0:
            for fact in row(self.task.preconditions, action)[:length(self.task.preconditions, action)]:
                if not self.marked[fact]:
                    return self._link(fact, target)
            formula = self.task.precondition_formulas[action]
        elif target >= self.draws:
            formula = self.task.conditions[target - self.draws]
        else:
            self.operands_missing[target - self.formulas] -= 1
            return self._mark(target) if self.operands_missing[target - self.formulas] == 0 else 0
        if formula != NO_FORMULA and not self.marked[self.formulas + formula]:
            return self._link(self.formulas + formula, target)
        return self._mark(target)

    cdef int _visit(self, int node) except -1:
        cdef int item
        if node >= self.actions:
            if not isnan(self.task.action_costs[node - self.actions]):
                self._mark(self.effects + self.task.action_effects[node - self.actions])
        elif node >= self.draws:
            node -= self.draws
            for item in row(self.task.branches, node)[:length(self.task.branches, node)]:
                self._mark(self.effects + item)
        elif node >= self.effects:
            node -= self.effects
            for item in row(self.task.adds, node)[:length(self.task.adds, node)]:
                self._mark(item)
            for item in row(self.task.deletes, node)[:length(self.task.deletes, node)]:
                self._mark(item ^ 1)
            for item in row(self.task.draws, node)[:length(self.task.draws, node)]:
                self._follow(self.draws + item)
        return 0


cdef class _Relevance(_Flood):
    """Works back from the goal.

    A fact is *wanted* if the goal or a relevant action's precondition asks for it. An effect or draw is
    *helpful* if it can make a wanted fact true, and an action is relevant if its effect is helpful. Any other
    action leads only to states that are no better. An effect or draw is *felt* if it has a cost or changes a
    wanted fact's atom either way, and *used* if it is part of a relevant action. The condition of a draw that
    is both must be known exactly, so both facts of its atoms are wanted.

    Each role has a node for every effect and then one for every draw.
    """

    cdef int asked, read, helpful, felt, used, actions
    cdef const int* reached

    def run(self, task, reached_facts, allowed_actions, Monitor monitor):
        self.task, self.monitor, self.reached = view_of(task), monitor, ints_of(reached_facts)
        self._allocate(self.task.fact_count)
        self.asked = self._allocate(self.task.formula_count)
        self.read = self._allocate(self.task.formula_count)
        self.helpful = self._allocate(self.task.effect_count + self.task.draw_count)
        self.felt = self._allocate(self.task.effect_count + self.task.draw_count)
        self.used = self._allocate(self.task.effect_count + self.task.draw_count)
        self.actions = self._allocate(self.task.action_count)
        self._link_effects()

        cdef const int* allowed = ints_of(allowed_actions)
        cdef const double* minimum_costs = doubles_of(task.minimum_costs)
        cdef int action
        for action in range(self.task.action_count):
            if allowed[action]:
                self._link(self.helpful + self.task.action_effects[action], self.actions + action)
                # The check of costs must see it.
                if not 0 <= minimum_costs[action] < INFINITY:
                    self._mark(self.actions + action)
        for fact in task.goal_facts:
            self._want(fact)
        if task.goal_formula != NO_FORMULA:
            self._mark(self.asked + task.goal_formula)
        self._run()
        wanted = self._flags(0, self.task.fact_count)
        return wanted[::2] | wanted[1::2], self._flags(self.actions, self.task.action_count)

    cdef int _link_effects(self) except -1:
        cdef int effect, draw, item, draws = self.task.effect_count
        cdef bint needs_felt = False
        for draw in range(self.task.draw_count):
            needs_felt |= self.task.conditions[draw] != NO_FORMULA
            for effect in row(self.task.branches, draw)[:length(self.task.branches, draw)]:
                self._link(self.helpful + effect, self.helpful + draws + draw)
                self._link(self.felt + effect, self.felt + draws + draw)
        for effect in range(self.task.effect_count):
            if self.task.costs[effect] != 0:
                self._mark(self.felt + effect)
            for item in row(self.task.adds, effect)[:length(self.task.adds, effect)]:
                self._link_change(item, effect, needs_felt)
            for item in row(self.task.deletes, effect)[:length(self.task.deletes, effect)]:
                self._link_change(item ^ 1, effect, needs_felt)
            for draw in row(self.task.draws, effect)[:length(self.task.draws, effect)]:
                self._link(self.helpful + draws + draw, self.helpful + effect)
                self._link(self.felt + draws + draw, self.felt + effect)
        return 0

    cdef inline int _link_change(self, int fact, int effect, bint needs_felt) except -1:
        self._link(fact, self.helpful + effect)
        if needs_felt:
            self._link(fact, self.felt + effect)
            self._link(fact ^ 1, self.felt + effect)
        return 0

    cdef inline int _want(self, int fact) except -1:
        return self._mark(fact) if self.reached[fact] and self.reached[fact ^ 1] else 0

    cdef int _visit(self, int node) except -1:
        cdef int item, first, draws = self.task.effect_count
        if node >= self.actions:
            node -= self.actions
            for item in row(self.task.preconditions, node)[:length(self.task.preconditions, node)]:
                self._want(item)
            if self.task.precondition_formulas[node] != NO_FORMULA:
                self._mark(self.asked + self.task.precondition_formulas[node])
            self._mark(self.used + self.task.action_effects[node])
        elif node >= self.used + draws:
            node -= self.used + draws
            for item in row(self.task.branches, node)[:length(self.task.branches, node)]:
                self._mark(self.used + item)
            self._read_condition(node)
        elif node >= self.used:
            node -= self.used
            for item in row(self.task.draws, node)[:length(self.task.draws, node)]:
                self._mark(self.used + draws + item)
        elif node >= self.felt + draws:
            self._read_condition(node - self.felt - draws)
        elif self.asked <= node < self.helpful:
            first = self.read if node >= self.read else self.asked
            node -= first
            for item in row(self.task.literals, node)[:length(self.task.literals, node)]:
                self._want(item)
                if first == self.read:
                    self._want(item ^ 1)
            for item in row(self.task.children, node)[:length(self.task.children, node)]:
                self._mark(first + item)
        return 0

    cdef int _read_condition(self, int draw) except -1:
        cdef int offset = self.task.effect_count + draw
        if self.marked[self.used + offset] and self.marked[self.felt + offset]:
            if self.task.conditions[draw] != NO_FORMULA:
                self._mark(self.read + self.task.conditions[draw])
        return 0


def reachable(task, allowed_actions, monitor):
    """Flags for the facts, and for the allowed actions, that are reached if no fact ever stops holding.

    An action whose cost is NaN can be reached, but has no effect.
    """
    return _Reachability().run(task, allowed_actions, monitor)


def relevant(task, reached_facts, allowed_actions, monitor):
    """Flags for the atoms, and for the allowed actions, that can matter to the goal or the cost."""
    return _Relevance().run(task, reached_facts, allowed_actions, monitor)
