"""FF's heuristic: the length of a plan that ignores deletes, and the actions that could start it."""

from libc.math cimport INFINITY

from ssplan.monitor cimport tick
from ssplan.plugins.shared.containers.lists cimport members
from ssplan.plugins.shared.task.relaxation cimport GOAL


cdef class RelaxedPlanner:
    """With every action at cost 1, a proposition's h-max value is its layer in the planning graph."""

    def __init__(self, task, Monitor monitor):
        self.task, self.monitor = RelaxedTask(task, 1, monitor), monitor
        self.exploration = Exploration(self.task)
        cdef int operator
        for operator in range(self.task.operator_count):
            self.exploration.operator_costs[operator] = _action_of(self.task, operator) >= 0
        self.helpful.assign(task.action_count, 0)
        self.achieved.assign(self.task.proposition_count, 0)
        self.counted.assign(self.task.label_actions.size, 0)

    cdef int length(self, const int* facts) except -1:
        """`DEAD_END` if there is no relaxed plan, and so no plan."""
        cdef double layers = self.exploration.explore(facts, True)
        tick(self.monitor, self.exploration.work + self.task.operator_count // 16)
        self.exploration.work = 0
        self.evaluation += 1
        if layers == INFINITY:
            return DEAD_END
        cdef const double* layer = self.exploration.costs.data
        cdef int subgoal, operator, proposition, steps = 0
        self.subgoals.assign(1, GOAL)
        while self.subgoals.size:
            subgoal = self.subgoals.pop()
            if layer[subgoal] == 0 or self.achieved[subgoal] == self.evaluation:
                continue
            operator = self._easiest_achiever(subgoal)
            if self.counted[self.task.labels[operator]] != self.evaluation:
                self.counted[self.task.labels[operator]] = self.evaluation
                steps += _action_of(self.task, operator) >= 0
            for proposition in members(self.task.adds, operator):
                if layer[proposition] == layer[subgoal]:
                    self.achieved[proposition] = self.evaluation
            for proposition in members(self.task.preconditions, operator):
                self.subgoals.push(proposition)
        return steps

    cdef int _easiest_achiever(self, int proposition) noexcept:
        """Of those in the proposition's layer. Marks the ones in the first layer as helpful."""
        cdef const double* layer = self.exploration.costs.data
        cdef const double* costs = self.exploration.operator_costs.data
        cdef double difficulty, least = INFINITY
        cdef int operator, needed, supporter, easiest = -1
        for operator in members(self.task.achievers, proposition):
            supporter = self.exploration.supporters[operator]
            if supporter < 0 or layer[supporter] + costs[operator] > layer[proposition]:
                continue
            if layer[supporter] == 0:
                self.helpful[_action_of(self.task, operator)] = self.evaluation
            difficulty = 0
            for needed in members(self.task.preconditions, operator):
                difficulty += layer[needed]
            if difficulty < least:
                least, easiest = difficulty, operator
        return easiest


cdef inline int _action_of(RelaxedTask task, int operator) noexcept:
    return task.label_actions[task.labels[operator]]
