"""Bellman backups on a `Table`, and value iteration with bounds on one of its components.

Each state has a *cell*: the value of its policy, and a bound that no policy beats, which is rounded outwards.
A probability is exactly 0 or 1 only if the graph says so, and none is ever taken from 1.

Sweeps from 0 stay below the optimum, which gives one side of a cell. Each backup inflates the other side by a
small share. Once a sweep moves it by less than that, a plain backup would lower it everywhere, so it is above
the optimum, as in optimistic value iteration (Hartmanns and Kaminski, 2020). That cannot happen where a
policy stays for ever, so it also proves that runs end.
"""

from libc.math cimport fabs

from ssplan.containers cimport doubles_of, ints_of
from ssplan.monitor cimport tick
from ssplan.space cimport GIVE_UP

import numpy as np

from ssplan import tolerances

cdef double LEAST_GAIN = tolerances.LEAST_GAIN
# Sweeps from below go on while so many of them shrink the changes to this share.
cdef int TRIAL = 5
cdef double SHRINKAGE = 0.3
# A run's steps within a component may each give away this share of the tolerance.
cdef double INFLATION = 0.005

# A backup takes half as long again where the compiler decides to call its parts.
cdef extern from *:
    """
    #undef CYTHON_INLINE
    #define CYTHON_INLINE inline __attribute__((always_inline))
    """


cdef class Backups:
    def __init__(self, table, Monitor monitor not None, is_probability, maximises, double tolerance):
        self._table, self._monitor, self._tolerance = table, monitor, tolerance
        self._is_probability, self._maximises, self._sign = is_probability, maximises, 1 - 2 * maximises
        self._choice_starts, self._costs = ints_of(table.choice_starts), doubles_of(table.costs)
        self._outcome_starts = ints_of(table.outcome_starts)
        self._successors, self._probabilities = ints_of(table.successors), doubles_of(table.probabilities)
        self.policy = np.full(len(table.goals), GIVE_UP, np.int32)
        self._policy = ints_of(self.policy)
        cdef int choice, widest = 0
        for choice in range(len(table.costs)):
            widest = max(widest, self._outcome_starts[choice + 1] - self._outcome_starts[choice])
        self._inflation = max(INFLATION * tolerance, 4 * LEAST_GAIN + 4 * (widest + 2) * DBL_EPSILON)

    cdef int back_up(self, int state) except -1:
        cdef double value
        if self._goals[state] or self._choice_starts[state] == self._choice_starts[state + 1]:
            value = self._goals[state] if self._is_probability else 0 if self._goals[state] else INFINITY
            self._layers.data[0][state], self._policy[state] = Cell(value, value), GIVE_UP
        else:
            self._layers.data[0][state] = _best(self, state, &self._policy[state])
        return 0

    cdef bint converges(self, States span) except -1:
        """Sweeps from 0 while the sum of the relative changes falls fast. Returns whether the cells hold."""
        cdef Cell* cells = self._layers.data[0]
        cdef Array[double] totals
        cdef double change, greatest = 1, total, ceiling = INFINITY
        cdef int state
        cdef Cell cell
        if self._is_probability:
            ceiling = 1 if self._maximises else 1 - DBL_EPSILON / 2
        for state in span.states[:span.size]:
            cells[state] = Cell(0, 0)
        while greatest > self._inflation / 2:
            if totals.size > 2 * TRIAL and totals.back() > SHRINKAGE * totals[totals.size - 1 - TRIAL]:
                return False
            greatest = total = 0
            for state in span.states[:span.size]:
                cell = _best(self, state, &self._policy[state])
                if cell.value == INFINITY:
                    return False
                if self._maximises:
                    cell.bound = min(cell.bound * (1 + self._inflation), ceiling)
                elif not _is_exact(self, cell.value):
                    cell.value = min(cell.value * (1 + self._inflation), ceiling)
                change = fabs(cell.value - cells[state].value) / (cell.value + TINY)
                change = max(change, fabs(cell.bound - cells[state].bound) / (cell.bound + TINY))
                cells[state], greatest, total = cell, max(greatest, change), total + change
            totals.push(total)
            tick(self._monitor, 3 * span.size)
        for state in span.states[:0 if self._is_probability else span.size]:
            if cells[state].value < TINY:
                return False  # only the graph can tell whether such a run ends
        return True

    cdef bint bounds_hold(self, States span) except -1:
        """Sweeps the bounds, which are a guess, until none gets weaker or that seems too far off."""
        cdef Cell* cells = self._layers.data[0]
        cdef Array[int] counts
        cdef int state, choice, weakened
        cdef double bound
        while counts.size <= 2 * TRIAL or counts.back() < 0.9 * counts[counts.size - 1 - 2 * TRIAL]:
            weakened = 0
            for state in span.states[:span.size]:
                if not _is_exact(self, cells[state].value):
                    choice = GIVE_UP
                    bound = _best(self, state, &choice).bound
                    weakened += self._sign * bound < self._sign * cells[state].bound
                    cells[state].bound = bound
            tick(self._monitor, 3 * span.size)
            if weakened == 0:
                return True
            counts.push(weakened)
        return False

    cdef int widen(self, States span, double rounding) except -1:
        """Keeps each bound as far from its value as the value may be from the policy's."""
        cdef Cell* cells = self._layers.data[0]
        cdef double factor = 1 - 2 * self._sign * rounding
        cdef int state
        for state in span.states[:span.size]:
            if not _is_exact(self, cells[state].value):
                cells[state] = settled(self, cells[state].value, cells[state].bound * factor)
        return 0


cdef inline bint _is_exact(Backups self, double value) noexcept:
    return value == INFINITY or (self._is_probability and (value == 0 or value == 1))


cdef inline Cell _best(Backups self, int state, int* policy) noexcept:
    """The policy keeps its choice unless that is beaten, so it enters no free cycle and seldom changes."""
    cdef int choice, first = self._choice_starts[state], end = self._choice_starts[state + 1]
    cdef int held = policy[0], best = first
    cdef double sign = self._sign, value = INFINITY, bound = INFINITY, held_value = INFINITY
    cdef Cell cell
    for choice in range(first, end):
        cell = _outlook(self, state, choice)
        best = choice if sign * cell.value < value else best
        held_value = sign * cell.value if choice == held else held_value
        value, bound = min(value, sign * cell.value), min(bound, sign * cell.bound)
    if held_value - value <= LEAST_GAIN * fabs(value) < INFINITY:
        if not self._is_probability or (value == sign) == (held_value == sign):
            best, value = held, held_value
    policy[0] = best
    self.q_values += end - first
    return Cell(sign * value, sign * bound)


cdef inline Cell _outlook(Backups self, int state, int choice) noexcept:
    """The Q-value of a choice that is repeated until it leaves its state, and the bound on that."""
    cdef int outcome, first = self._outcome_starts[choice], end = self._outcome_starts[choice + 1]
    cdef int move = move_of(self, choice), own = -1 if move else state
    cdef const Cell* cells = self._layers.data[move]
    cdef double cost = 0 if self._is_probability else self._costs[choice]
    cdef double value = cost, bound = cost, leaving = 0, least = INFINITY, greatest = 0, probability
    cdef Cell cell
    if end - first == 1 and cost == 0 and self._successors[first] != own:
        return cells[self._successors[first]]
    for outcome in range(first, end):
        if self._successors[outcome] != own:
            cell, probability = cells[self._successors[outcome]], self._probabilities[outcome]
            value, bound = value + probability * cell.value, bound + probability * cell.bound
            leaving += probability
            least, greatest = min(least, cell.value), max(greatest, cell.value)
    if leaving == 0:
        return Cell(0, 0) if self._is_probability else Cell(INFINITY, INFINITY)
    if greatest == INFINITY or (self._is_probability and (least == 1 or greatest == 0)):
        return Cell(greatest, greatest)
    if leaving != 1:
        value, bound = value / leaving, bound / leaving
    cdef double rounding = (end - first + 2) * DBL_EPSILON
    self.rounding += rounding
    return settled(self, value, bound * (1 - self._sign * rounding))
