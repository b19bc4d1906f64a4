"""Backward induction (Bellman, 1957) on a table, with two vectors of values.

The values for one more step are one backup of those before, so they are exact. A state keeps its choice
while that ties with the best, and the policy has a row only where the choice changes. Once a step changes
nothing, no later one does.
"""

cimport cython
from libc.math cimport fabs

from ssplan.containers cimport Array, doubles_of, ints_of
from ssplan.monitor cimport Monitor, tick
from ssplan.plugins.shared.containers.arrays cimport take_ints
from ssplan.space cimport GIVE_UP, UNDECIDED

import numpy as np

from ssplan import tolerances

cdef double LEAST_GAIN = tolerances.LEAST_GAIN


@cython.final
cdef class Backups:
    """A run pays `giving_up` if it chooses to, and `ending` if it has no choice or no step left."""

    cdef readonly object values  # by state, with the steps so far left; 0 in a goal
    cdef readonly object chances  # likewise, of reaching a goal
    cdef readonly Py_ssize_t q_values

    cdef Monitor monitor
    cdef object table, goals, costs, next_values, next_chances
    cdef double giving_up, ending, discount
    cdef bint has_goals
    cdef Array[int] choices  # by state
    cdef Array[int] row_states, row_actions, row_left

    def __init__(self, table, costs, *, double discount, double giving_up, double ending, monitor):
        self.table, self.costs, self.monitor, self.has_goals = table, costs, monitor, table.goals.any()
        self.discount, self.giving_up, self.ending = discount, giving_up, ending
        self.values, self.chances = np.where(table.goals, 0, ending), table.goals.astype(float)
        self.next_values = self.values.copy()
        self.next_chances = self.chances.copy() if self.has_goals else self.chances
        self.goals = table.goals.astype(np.int32)
        self.choices.assign(len(table.goals), UNDECIDED)

    def step(self, int left, int count):
        """Goes on to `left` steps, in the first `count` states. Returns whether any figure changed."""
        cdef const int* goals = ints_of(self.goals)
        cdef const int* choice_starts = ints_of(self.table.choice_starts)
        cdef const int* actions = ints_of(self.table.actions)
        cdef const int* starts = ints_of(self.table.outcome_starts)
        cdef const int* successors = ints_of(self.table.successors)
        cdef const double* probabilities = doubles_of(self.table.probabilities)
        cdef const double* costs = doubles_of(self.costs)
        cdef const double* values = doubles_of(self.values)
        cdef const double* chances = doubles_of(self.chances)
        cdef double* next_values = doubles_of(self.next_values)
        cdef double* next_chances = doubles_of(self.next_chances)
        cdef int state, choice, outcome, best, kept
        cdef double q, least, kept_q, chance
        cdef bint changed = False
        for state in range(count):
            if goals[state]:
                continue
            best, kept = GIVE_UP, self.choices[state]
            least = self.giving_up if choice_starts[state] < choice_starts[state + 1] else self.ending
            kept_q = least
            for choice in range(choice_starts[state], choice_starts[state + 1]):
                q = 0
                for outcome in range(starts[choice], starts[choice + 1]):
                    q += probabilities[outcome] * values[successors[outcome]]
                q = costs[choice] + self.discount * q
                kept_q = q if choice == kept else kept_q
                if q < least:
                    least, best = q, choice
            if kept != UNDECIDED and kept_q <= least + LEAST_GAIN * fabs(least):
                least, best = kept_q, kept
            else:
                self.choices[state] = best
                self.row_states.push(state)
                self.row_actions.push(actions[best] if best >= 0 else <int>GIVE_UP)
                self.row_left.push(left)
            next_values[state] = least
            changed |= least != values[state]
            if self.has_goals:
                chance = 0
                if best >= 0:
                    for outcome in range(starts[best], starts[best + 1]):
                        chance += probabilities[outcome] * chances[successors[outcome]]
                next_chances[state] = min(chance, 1)
                changed |= next_chances[state] != chances[state]
            tick(self.monitor, 1 + choice_starts[state + 1] - choice_starts[state])
        self.q_values += choice_starts[count]
        self.values, self.next_values = self.next_values, self.values
        self.chances, self.next_chances = self.next_chances, self.chances
        return changed

    def take_rows(self):
        """The policy: each row's state, its action, and the fewest steps left for which it holds."""
        return take_ints(&self.row_states), take_ints(&self.row_actions), take_ints(&self.row_left)
