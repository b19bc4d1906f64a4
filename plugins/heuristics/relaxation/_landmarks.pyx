"""Landmark cuts that see probabilities, and that hold in every state.

A *zone* is a set of propositions, with the goal, that cannot be entered for free. A run from a state with
none of its facts has to enter it, by an outcome that adds to the zone and needs nothing in it. If every
action costs at least m times its chance of doing so, that is expected to cost at least m. Zones are grown as
in LM-cut (Helmert and Domshlak, ICAPS 2009), back from the goal along h-max's supporters. Unlike there, the
outcomes of an action share its cost, and operators that the state cannot reach count too, since others can.
"""

cimport cython
from libc.math cimport INFINITY

import numpy as np

from ssplan.containers cimport Array, doubles_of, ints_of
from ssplan.monitor cimport Monitor, tick
from ssplan.plugins.shared.containers.lists cimport IntLists, length, members
from ssplan.plugins.shared.task.exploration cimport Exploration
from ssplan.plugins.shared.task.relaxation cimport GOAL, RelaxedTask

from ssplan import tolerances
from ssplan.plugins.heuristics._landmark import Landmark

cdef int MOST_CUTS = 200  # for one state; each can cost a pass over the task
cdef double USED_UP = 1e-9  # the share of an action's cost that counts as nothing left
cdef double LEAST_PROBABILITY = 1e-6  # in h-max's costs, which only guide
cdef double LEAST_CHANCE = 1e-100  # in place of one that has underflowed


@cython.final
cdef class LandmarkFinder:
    cdef Monitor monitor
    cdef RelaxedTask task
    cdef Exploration exploration
    cdef IntLists operators  # by action
    cdef Array[int] facts  # by proposition; -1 if it stands for none
    cdef Array[int] zone, cut_actions
    cdef Array[int] entries, cheapened  # operators
    cdef Array[char] in_zone, is_counted  # by proposition, and by label
    cdef Array[double] chances  # by action: that it enters the zone

    def __init__(self, context):
        self.monitor = context.monitor
        self.task = RelaxedTask(context.task, 0, context.monitor, merge=False)
        self.exploration = Exploration(self.task)
        cdef IntLists actions = IntLists()
        cdef int operator, fact
        for operator in range(self.task.operator_count):
            if self.task.label_actions[self.task.labels[operator]] >= 0:
                actions.items.push(self.task.label_actions[self.task.labels[operator]])
            actions.close()
        self.operators = actions.transposed(context.task.action_count)
        self.facts.assign(self.task.proposition_count, -1)
        for fact in range(self.task.fact_propositions.size):
            if self.task.fact_propositions[fact] >= 0:
                self.facts[self.task.fact_propositions[fact]] = fact
        self.in_zone.assign(self.task.proposition_count, False)
        self.is_counted.assign(self.task.label_actions.size, False)
        self.chances.assign(context.task.action_count, 0)

    def cut(self, state, costs, double penalty):
        """Lists landmarks of the state, each with a value, and takes what those need from `costs`.

        The values sum to at most `penalty`.
        """
        cdef double* action_costs = doubles_of(costs)
        cdef int action
        for action in range(self.operators.count):
            self.set_cost(action, action_costs[action])
        cdef double value, remaining = self.exploration.explore(ints_of(state), False)
        found, penalty = [], min(penalty, tolerances.LARGEST_COST)
        while 0 < remaining < INFINITY and penalty > 0 and len(found) < MOST_CUTS:
            self.cheapened.clear()
            self.mark_zone()
            self.weigh_entries()
            landmark = self.landmark()
            value = self.pay(action_costs, penalty)
            penalty -= value
            found.append((landmark, value))
            remaining = self.exploration.lower(self.cheapened.data, self.cheapened.size)
            tick(self.monitor, 500 + 5 * self.zone.size + self.entries.size + self.exploration.take_work())
        self.cheapened.clear()
        tick(self.monitor, self.task.operator_count // 2 + self.exploration.take_work())
        return found

    cdef object landmark(self):
        facts = np.empty(self.zone.size, np.int32)
        actions, chances = np.empty(self.cut_actions.size, np.int32), np.empty(self.cut_actions.size)
        cdef int* fact_items = ints_of(facts)
        cdef int* action_items = ints_of(actions)
        cdef double* chance_items = doubles_of(chances)
        cdef int index
        for index in range(self.zone.size):
            fact_items[index] = self.facts[self.zone[index]]
        for index in range(self.cut_actions.size):
            action_items[index] = self.cut_actions[index]
            chance_items[index] = self.chances[self.cut_actions[index]]
        return Landmark(tuple(sorted(facts[facts >= 0].tolist())), actions, chances)

    cdef int set_cost(self, int action, double cost) except -1:
        cdef int operator
        for operator in members(self.operators, action):
            self.exploration.operator_costs[operator] = cost / max(
                self.task.label_probabilities[self.task.labels[operator]], LEAST_PROBABILITY
            )
            self.cheapened.push(operator)
        return 0

    cdef inline bint needs_zone(self, int operator) noexcept:
        cdef int proposition
        for proposition in members(self.task.preconditions, operator):
            if self.in_zone[proposition]:
                return True
        return False

    cdef inline int supporter(self, int operator) noexcept:
        cdef int proposition, best = self.exploration.supporters[operator]
        if best < 0:
            for proposition in members(self.task.preconditions, operator):
                if self.exploration.costs[proposition] == INFINITY:
                    return proposition
        return best

    cdef int mark_zone(self) except -1:
        """Also lists, in `entries`, the operators that add to the zone at a cost."""
        cdef int proposition, operator, index = 0
        for proposition in self.zone.data[:self.zone.size]:
            self.in_zone[proposition] = False
        self.zone.assign(1, GOAL)
        self.in_zone[GOAL] = True
        self.entries.clear()
        while index < self.zone.size:
            proposition = self.zone[index]
            index += 1
            self.exploration.work += length(self.task.achievers, proposition) // 2
            for operator in members(self.task.achievers, proposition):
                if self.exploration.operator_costs[operator] > 0:
                    self.entries.push(operator)
                elif not self.needs_zone(operator):
                    self.zone.push(self.supporter(operator))
                    self.in_zone[self.zone.back()] = True
        return 0

    cdef int weigh_entries(self) except -1:
        """Lists the actions that can enter the zone, and finds their `chances`."""
        cdef int operator, label, action
        self.cut_actions.clear()
        for operator in self.entries.data[:self.entries.size]:
            label = self.task.labels[operator]
            if not self.is_counted[label] and not self.needs_zone(operator):
                self.is_counted[label], action = True, self.task.label_actions[label]
                if self.chances[action] == 0:
                    self.cut_actions.push(action)
                self.chances[action] += max(self.task.label_probabilities[label], LEAST_CHANCE)
        for operator in self.entries.data[:self.entries.size]:
            self.is_counted[self.task.labels[operator]] = False
        return 0

    cdef double pay(self, double* costs, double value) except -1:
        """Lowers `value` to what all entries can pay for, takes that from their costs, and returns it."""
        cdef int action
        cdef double left
        for action in self.cut_actions.data[:self.cut_actions.size]:
            value = min(value, costs[action] / self.chances[action])
        for action in self.cut_actions.data[:self.cut_actions.size]:
            left = costs[action] - value * self.chances[action]
            costs[action] = left if left > USED_UP * costs[action] else 0
            self.set_cost(action, costs[action])
            self.chances[action] = 0
        return value
