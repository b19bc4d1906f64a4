"""Action elimination (Bertsekas, 1995), as in the paper's experiments."""

cimport cython
from libc.math cimport INFINITY

from ssplan.space cimport (
    GIVE_UP, GOAL, Node, choose, count_q_values, give_up_cost_in, is_beaten, q_under, q_value, successors_of,
)

from ssplan import tolerances

# Keeps rounding from eliminating an action that is as good as the best.
cdef double MARGIN = 1 + tolerances.SAME_NUMBER


@cython.final
cdef class Eliminator:
    """Keeps an upper bound on every value, which starts at the cost of giving up."""

    def __init__(self, SearchSpace space not None):
        self.space, self.enabled = space, True

    cdef double choose_greedily(self, int state) except -1:
        """Like the space's own, and drops each choice whose Q-value exceeds the state's upper bound."""
        cdef SearchSpace space = self.space
        cdef double limit = _back_up_upper_bound(self, state) * MARGIN
        cdef Node* node = &space.nodes[state]
        cdef int choice, best = GIVE_UP
        cdef double least = give_up_cost_in(space, state)
        self._q_values.clear()
        for choice in range(node.first, node.first + node.internal):
            self._q_values.push(q_value(space, choice))
            if self._q_values.back() < least:
                least, best = self._q_values.back(), choice
        if min(best, node.policy) < 0 or is_beaten(space, self._q_values[node.policy - node.first], least):
            choose(space, state, best)
        if self.enabled and least <= limit:
            for choice in reversed(range(node.first, node.first + node.internal)):
                if self._q_values[choice - node.first] > limit and choice != node.policy:
                    space.eliminate(state, choice)
                    self.eliminated += 1
        return least


cdef double _back_up_upper_bound(Eliminator self, int state) except -1:
    cdef SearchSpace space = self.space
    cdef Node node = space.nodes[state]
    cdef int choice, outcome, other
    for other in range(self._upper.size, space.flags.size):
        self._upper.push(give_up_cost_in(space, other) if space.flags[other] else INFINITY)
    # Until a goal is in the partial SSP no bound can fall, and no Q-value is spent on one.
    for choice in range(node.first, node.first + node.internal):
        for outcome in range(space.choices[choice].size):
            other = successors_of(space, choice)[outcome]
            if space.flags[other] & GOAL:
                self._upper[other], self._goal_in_reach = 0, True
    if not self._goal_in_reach:
        return INFINITY
    self._upper[state] = min(self._upper[state], give_up_cost_in(space, state))
    for choice in range(node.first, node.first + node.internal):
        self._upper[state] = min(self._upper[state], q_under(space, choice, self._upper.data))
    count_q_values(space, node.internal)
    return self._upper[state]
