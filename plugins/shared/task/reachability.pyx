"""The facts and actions that the delete relaxation of a ground task reaches."""

from libc.math cimport isnan

from ssplan.containers cimport ints_of
from ssplan.monitor cimport tick
from ssplan.native.task_view cimport NO_FORMULA, length, listed, view_of

import numpy as np


cdef class Flood:
    """Marks nodes and visits each marked one once. A link from a node is followed when that is visited."""

    cdef int allocate(self, int count) except -1:
        """Makes more nodes, and returns the first."""
        self.marked.resize(self.marked.size + count, False)
        self.first_links.resize(self.marked.size, -1)
        return self.marked.size - count

    cdef int link(self, int source, int target) except -1:
        self.links.push(Link(target, self.first_links[source]))
        self.first_links[source] = self.links.size - 1
        return tick(self.monitor, 1)

    cdef int mark(self, int node) except -1:
        if not self.marked[node]:
            self.marked[node] = True
            self.pending.push(node)
        return tick(self.monitor, 1)

    cdef int run(self) except -1:
        cdef int node, link
        while self.pending.size:
            node = self.pending.pop()
            self.visit(node)
            link = self.first_links[node]
            while link >= 0:
                self.follow(self.links[link].target)
                link = self.links[link].next
        return 0

    cdef int visit(self, int node) except -1:
        return 0

    cdef int follow(self, int target) except -1:
        return self.mark(target)

    cdef object flags(self, int first, int count):
        flags = np.empty(count, np.int32)
        cdef int* values = ints_of(flags)
        cdef int index
        for index in range(count):
            values[index] = self.marked[first + index]
        return flags


cdef class _Reachability(Flood):
    """The nodes are the facts, and from these offsets on the rest. A link is a node that waits."""

    cdef int formulas, effects, draws, actions
    cdef Array[int] operands_missing

    def analyse(self, task, allowed_actions, Monitor monitor):
        self.task, self.monitor = view_of(task), monitor
        self.allocate(self.task.fact_count)
        self.formulas = self.allocate(self.task.formula_count)
        self.effects = self.allocate(self.task.effect_count)
        self.draws = self.allocate(self.task.draw_count)
        self.actions = self.allocate(self.task.action_count)
        cdef int index, item, granted = self.allocate(1)
        for index in range(self.task.formula_count):
            item = length(self.task.literals, index) + length(self.task.children, index)
            self.operands_missing.push(1 if self.task.is_or[index] else item)
            if self.operands_missing[index] == 0:
                self.mark(self.formulas + index)
            for item in listed(self.task.literals, index):
                item = item if item >= 0 else opposite_of(&self.task, ~item)
                # That a variable with many facts lacks one of them is taken for granted.
                self.link(item if item >= 0 else granted, self.formulas + index)
            for item in listed(self.task.children, index):
                self.link(self.formulas + item, self.formulas + index)
        self.mark(granted)
        cdef int* initial_facts = ints_of(task.initial_states)
        for item in initial_facts[:task.initial_states.size]:
            self.mark(item)
        cdef const int* allowed = ints_of(allowed_actions)
        for index in range(self.task.action_count):
            self.run()
            if allowed[index]:
                self.follow(self.actions + index)
        self.run()
        return self.flags(0, self.task.fact_count), self.flags(self.actions, self.task.action_count)

    cdef int follow(self, int target) except -1:
        cdef int fact, formula, action = target - self.actions
        if action >= 0:
            for fact in listed(self.task.preconditions, action):
                if not self.marked[fact]:
                    return self.link(fact, target)
            formula = self.task.precondition_formulas[action]
        elif target >= self.draws:
            formula = self.task.conditions[target - self.draws]
        else:
            self.operands_missing[target - self.formulas] -= 1
            return self.mark(target) if self.operands_missing[target - self.formulas] == 0 else 0
        if formula != NO_FORMULA and not self.marked[self.formulas + formula]:
            return self.link(self.formulas + formula, target)
        return self.mark(target)

    cdef int visit(self, int node) except -1:
        cdef int item
        if node >= self.actions:
            node -= self.actions
            if node < self.task.action_count and not isnan(self.task.action_costs[node]):
                self.mark(self.effects + self.task.action_effects[node])
        elif node >= self.draws:
            node -= self.draws
            for item in listed(self.task.branches, node):
                self.mark(self.effects + item)
        elif node >= self.effects:
            node -= self.effects
            for item in listed(self.task.adds, node):
                self.mark(item)
            for item in listed(self.task.deletes, node):
                self.mark(default_of(&self.task, item))
            for item in listed(self.task.draws, node):
                self.follow(self.draws + item)
        return 0


def reachable(task, allowed_actions, monitor):
    """Flags for the facts, and for the allowed actions, that are reached if no fact ever stops holding.

    An action whose cost is NaN can be reached, but has no effect.
    """
    return _Reachability().analyse(task, allowed_actions, monitor)
