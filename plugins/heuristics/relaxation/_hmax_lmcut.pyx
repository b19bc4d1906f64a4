"""The estimators on the delete relaxation: dead ends, h-max and LM-cut."""

cimport cython
from libc.math cimport INFINITY

from ssplan.containers cimport Array
from ssplan.plugins.heuristics._estimator cimport Estimator
from ssplan.plugins.shared.task.exploration cimport Exploration
from ssplan.plugins.shared.containers.lists cimport length, members
from ssplan.plugins.shared.task.relaxation cimport GOAL, RelaxedTask

import attrs


cdef class _RelaxedEstimator(Estimator):
    cdef RelaxedTask task
    cdef Exploration exploration

    def __init__(self, context):
        super().__init__(context)
        weighted = attrs.evolve(context.task, minimum_costs=context.least_costs)
        self.task = RelaxedTask(weighted, 1, context.monitor)
        self.exploration = Exploration(self.task)

    cdef double report(self, double value) except -1:
        self.spend(self.exploration.take_work())
        return value


@cython.final
cdef class DeadEnds(_RelaxedEstimator):
    """Infinity where h-max is infinite, and 0 elsewhere."""

    cdef double bound(self, const int* facts) except -1:
        return self.report(0 if self.exploration.reaches_goal(facts) else INFINITY)


@cython.final
cdef class HMax(_RelaxedEstimator):
    cdef double bound(self, const int* facts) except -1:
        return self.report(self.exploration.explore(facts, True))


@cython.final
cdef class LandmarkCut(_RelaxedEstimator):
    """LM-cut (Helmert and Domshlak, ICAPS 2009).

    The *zone* holds the propositions from which free operators lead to the goal, each through its
    supporter. Every relaxed plan enters the zone, so the labels that do so are a landmark. Leaving out those
    that cannot be reached outside the zone would cost a pass over the task for each cut, and gains little
    (Lauer and Fickert, 2020).
    """

    cdef Array[int] zone, cut, cheapened
    cdef Array[char] in_zone, in_cut

    def __init__(self, context):
        super().__init__(context)
        self.in_zone.resize(self.task.proposition_count, False)
        self.in_cut.resize(self.task.label_costs.size, False)

    cdef double bound(self, const int* facts) except -1:
        self.restore_costs()
        cdef double hmax = self.exploration.explore(facts, False), remaining = hmax, total = 0
        cdef Py_ssize_t start
        while 0 < remaining < INFINITY:
            start = self.cheapened.size
            self.mark_zone()
            total += self.pay_for_cut()
            remaining = self.exploration.lower(self.cheapened.data + start, self.cheapened.size - start)
            self.report(0)
        # Conditional effects share their cost, so the cuts can come to less than h-max.
        return self.report(max(total, hmax))

    cdef void restore_costs(self) noexcept:
        cdef int operator
        for operator in self.cheapened.data[:self.cheapened.size]:
            self.exploration.operator_costs[operator] = self.task.label_costs[self.task.labels[operator]]
        self.cheapened.clear()

    cdef int mark_zone(self) except -1:
        """Also lists, in `cut`, the operators that add to the zone at a cost."""
        cdef int proposition, operator, supporter, index = 0
        for proposition in self.zone.data[:self.zone.size]:
            self.in_zone[proposition] = False
        self.zone.assign(1, GOAL)
        self.in_zone[GOAL] = True
        self.cut.clear()
        while index < self.zone.size:
            proposition = self.zone[index]
            index += 1
            self.exploration.work += length(self.task.achievers, proposition) // 2
            for operator in members(self.task.achievers, proposition):
                supporter = self.exploration.supporters[operator]
                if supporter < 0 or self.in_zone[supporter]:
                    continue
                if self.exploration.operator_costs[operator] > 0:
                    self.cut.push(operator)
                else:
                    self.in_zone[supporter] = True
                    self.zone.push(supporter)
        return 0

    cdef double pay_for_cut(self) except -1:
        """Takes the landmark's cost from each of its labels, and returns it."""
        cdef double* costs = self.exploration.operator_costs.data
        cdef double cheapest = INFINITY
        cdef int operator, label, count = 0
        for operator in self.cut.data[:self.cut.size]:
            label = self.task.labels[operator]
            if not self.in_zone[self.exploration.supporters[operator]] and not self.in_cut[label]:
                self.in_cut[label] = True
                self.cut[count] = label
                count += 1
                cheapest = min(cheapest, costs[operator])
        for label in self.cut.data[:count]:
            self.in_cut[label] = False
            for operator in range(self.task.label_starts[label], self.task.label_starts[label + 1]):
                self.cheapened.push(operator)
                costs[operator] -= cheapest
        return cheapest
