"""Counts the goal facts that do not hold."""

from libc.math cimport ceil

from ssplan.containers cimport Array
from ssplan.ground cimport GroundSSP
from ssplan.heuristic cimport Heuristic


cdef class UnmetGoals(Heuristic):
    cdef GroundSSP _ground
    cdef Array[int] _facts
    cdef Array[int] _variables
    cdef double _cheapest
    cdef double _most_changes

    def __init__(self, context, options=None):
        super().__init__(context, options)
        task = context.task
        self._ground = context.ssp
        for fact in set(task.goal_facts.tolist()):
            self._facts.push(fact)
            self._variables.push(task.fact_variables[fact])
        self._cheapest = min(task.minimum_costs, default=0) * context.objective.cost_scale
        self._most_changes = max(_most_changes(task.effects) + [1])

    cpdef double estimate(self, int state) except? -1:
        cdef const int* facts = self._ground.facts(state)
        cdef int index, unmet = 0
        for index in range(self._facts.size):
            unmet += facts[self._variables[index]] != self._facts[index]
        return ceil(unmet / self._most_changes) * self._cheapest


def _most_changes(effects):
    """How many variables each effect can change. Those below it have smaller numbers."""
    most, starts = [], effects.branch_starts
    for effect in range(len(effects.adds)):
        changes = len(effects.adds[effect]) + len(effects.deletes[effect])
        for draw in effects.draws[effect]:
            changes += max([most[below] for below in effects.branch_effects[starts[draw]:starts[draw + 1]]])
        most.append(changes)
    return most
