"""The most that a run can earn from each state of a table, if it may stop whenever it likes.

This is policy iteration on costs of either sign, from the policy that stops everywhere. A choice changes only
for a gain above rounding. So a policy that is not sure to end has a cycle that earns, and one that earns and
pays in turn is never entered. Policy evaluation cannot take terms that differ in sign, so gains and losses
are evaluated apart. Their sum then tells how much rounding can hide.
"""

cimport cython
from libc.math cimport fabs

from ssplan.containers cimport Array, doubles_of, ints_of
from ssplan.monitor cimport Monitor, tick
from ssplan.plugins.shared.graph.builder cimport GraphBuilder
from ssplan.plugins.shared.graph.chain cimport Chain
from ssplan.plugins.shared.graph.components cimport Components, component
from ssplan.plugins.shared.graph.view cimport Graph, States
from ssplan.space cimport GENERATED, GIVE_UP, TERMINAL

import numpy as np

from ssplan import tolerances

cdef double SAME_NUMBER = tolerances.SAME_NUMBER
cdef int FEWEST_SWEEPS = 8


@cython.final
cdef class Earnings:
    """`costs` are signed, and each may be off by `noise`. The states in `ended` earn nothing more."""

    cdef readonly object values  # by state: the cost, which is minus what is earned
    cdef readonly object policy  # by state: a choice, or GIVE_UP
    cdef readonly double hidden  # the largest gain in one step that was left for rounding
    cdef readonly int cycle_state  # after `solve` has failed: where the policy's cycle earns most
    cdef readonly double cycle_gain  # and what a run earns until it is there again

    cdef Monitor monitor
    cdef Chain chain
    cdef Components components
    cdef object table, costs, ended, gains, losses
    cdef double goal_reward, threshold
    cdef int size
    cdef const int* choice_starts
    cdef const int* outcome_starts
    cdef const int* successors
    cdef const double* probabilities

    def __init__(self, table, costs, double noise, double goal_reward, ended, Monitor monitor not None):
        self.monitor, self.chain, self.components = monitor, Chain(monitor), Components(monitor)
        self.table, self.size, self.goal_reward = table, len(table.goals), goal_reward
        self.costs = np.where(costs == 0, 0, costs + noise)  # so that rounding makes no cycle earn
        self.ended = (ended | table.goals).view(np.uint8)
        self.choice_starts, self.outcome_starts = ints_of(table.choice_starts), ints_of(table.outcome_starts)
        self.successors, self.probabilities = ints_of(table.successors), doubles_of(table.probabilities)
        self.policy, self.threshold = np.full(self.size, GIVE_UP, np.int32), 2 * tolerances.EVALUATION
        self.gains, self.losses = np.zeros(self.size), np.zeros(self.size)

    def solve(self):
        """Returns False if a cycle earns for ever."""
        cdef Py_ssize_t sweep, sweeps
        everywhere = np.arange(self.size, dtype=np.int32)
        self.evaluate(everywhere)
        while True:
            sweeps = FEWEST_SWEEPS + self.chain.work // (self.size + len(self.table.successors))
            before = self.policy.copy()
            for sweep in range(sweeps):
                if not self.improve(sweep % 2 == 0):
                    break
            if np.array_equal(before, self.policy):
                self.values = self.losses - self.gains
                return True
            if (trap := self.evaluate(everywhere)) is not None:
                if self.earns(trap):
                    return False
                self.policy, self.threshold = before, 10 * self.threshold
                self.evaluate(everywhere)

    cdef bint improve(self, bint backwards) except -1:
        """One sweep, in which a lower value counts at once. Returns whether any fell."""
        cdef const unsigned char[::1] ended = self.ended
        cdef const double* costs = doubles_of(self.costs)
        cdef const double* losses = doubles_of(self.losses)
        cdef double* values = doubles_of(self.values)
        cdef int* policy = ints_of(self.policy)
        cdef int index, state, choice, outcome, successor
        cdef double change, leaving, scale
        cdef bint fell = False
        self.hidden = 0
        for index in range(self.size):
            state = self.size - 1 - index if backwards else index
            if ended[state]:
                continue
            for choice in range(self.choice_starts[state], self.choice_starts[state + 1]):
                # A choice stands for repeating it until it leaves, or a rare outcome would pass for rounding.
                change, leaving, scale = costs[choice], 0, fabs(costs[choice])
                for outcome in range(self.outcome_starts[choice], self.outcome_starts[choice + 1]):
                    if (successor := self.successors[outcome]) != state:
                        change += self.probabilities[outcome] * (values[successor] - values[state])
                        scale += self.probabilities[outcome] * (losses[successor] + fabs(values[successor]))
                        leaving += self.probabilities[outcome]
                if change < -self.threshold * (scale + leaving * (losses[state] + fabs(values[state]))):
                    values[state] += change / leaving if leaving else change
                    policy[state], fell = choice, True
                else:
                    self.hidden = max(self.hidden, -change)
            tick(self.monitor, 2 + 3 * (self.choice_starts[state + 1] - self.choice_starts[state]))
        return fell

    cdef object evaluate(self, sources):
        """Evaluates the states that the sources reach, or returns some that are never left."""
        cdef GraphBuilder builder
        cdef Graph graph
        cdef Array[int] choices
        cdef States part
        cdef Py_ssize_t index
        cdef double* totals
        self.chain.work = 0
        for sign, array in ((-1, self.gains), (1, self.losses)):
            builder, totals = GraphBuilder(), doubles_of(array)
            self.build(builder, &choices, sign)
            array[self.policy < 0] = 0
            array[self.table.goals] = max(-sign * self.goal_reward, 0)
            self.chain.graph = graph = builder.view(0)
            self.chain.policy = choices.data
            if sign < 0:
                self.components.find_under(&graph, States(ints_of(sources), len(sources)), choices.data)
            for index in range(self.components.ends.size):
                part = component(self.components, index)
                if not self.chain.solve(part, totals):
                    return np.array([state for state in part.states[:part.size]], np.int32)
        if not (np.isfinite(self.gains).all() and np.isfinite(self.losses).all()):
            raise OverflowError("the expected rewards are too large for floating-point numbers")
        self.values = self.losses - self.gains
        return None

    cdef int build(self, GraphBuilder builder, Array[int]* choices, double sign) except -1:
        """The policy's chain, with the costs of this sign alone."""
        cdef const int* policy = ints_of(self.policy)
        cdef const double* costs = doubles_of(self.costs)
        cdef int state, choice, outcome
        choices.assign(self.size, GIVE_UP)
        for state in range(self.size):
            choice = policy[state]
            builder.add_state(GENERATED if choice >= 0 else TERMINAL)
            if choice >= 0:
                choices.data[state] = builder.add_choice(max(sign * costs[choice], 0))
                for outcome in range(self.outcome_starts[choice], self.outcome_starts[choice + 1]):
                    builder.add_outcome(self.successors[outcome], self.probabilities[outcome])
        return tick(self.monitor, 5 * self.size)

    cdef bint earns(self, trap) except -1:
        """Whether a round trip in these states, which the policy never leaves, gains more than rounding."""
        state = self.cycle_state = trap[self.costs[self.policy[trap]].argmin()]
        choice, self.policy[state] = self.policy[state], GIVE_UP
        self.evaluate(trap)
        self.policy[state] = choice
        outcomes = slice(self.outcome_starts[choice], self.outcome_starts[choice + 1])
        chances, successors = self.table.probabilities[outcomes], self.table.successors[outcomes]
        losses = chances @ self.losses[successors]
        self.cycle_gain = chances @ self.gains[successors] - losses - self.costs[choice]
        return self.cycle_gain > SAME_NUMBER * losses
