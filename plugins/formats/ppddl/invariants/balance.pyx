"""Proves, by induction over all outcomes of all actions, how many atoms of a group can hold at once.

The task has binary variables: atom `a` is false in fact `2a` and true in fact `2a + 1`. The methods take
disjoint groups, as an array with each atom's group or -1. While an effect tree is walked, the *context* is
what the precondition and the conditions on the path say about the state before the action. There, by the
induction's hypothesis, at most one atom of each group holds.
"""

from libc.stdint cimport uint64_t
from libcpp.algorithm cimport binary_search

from ssplan.containers cimport Array, Lists, ints_of
from ssplan.monitor cimport Monitor, tick
from ssplan.native.task_view cimport NO_FORMULA, TaskView, length, listed, row, view_of

import numpy as np


cdef struct Step:
    int effect
    int position  # among the effect's draws, of the one that the path goes on with; -1 at its end


cdef class BalanceChecker:
    """`allowed_actions` flags the actions that count, and `predicates` gives each atom's predicate."""

    cdef readonly long long steps
    cdef long long step_limit
    cdef TaskView task
    cdef Monitor monitor
    cdef object owners
    cdef object initial_states
    cdef int* allowed
    cdef const int* predicates
    # A bit for each predicate, modulo 64: those that an effect's tree adds, and those of the groups.
    cdef Array[uint64_t] added_predicates
    cdef uint64_t group_predicates
    cdef const int* groups
    cdef Array[int] first_members
    cdef Array[int] next_members
    cdef Array[char] known
    cdef Array[int] holders
    cdef Array[int] trail
    cdef Array[Step] path
    cdef bint holds
    cdef object imbalance
    cdef int* emptiable

    def __init__(self, task, allowed_actions, predicates, Monitor monitor):
        self.task, self.monitor, self.initial_states = view_of(task), monitor, task.initial_states
        self.owners = task, allowed_actions, predicates
        self.allowed, self.predicates = ints_of(allowed_actions), ints_of(predicates)
        self.known.assign(self.task.fact_count, False)
        cdef int effect, item, branch
        cdef uint64_t bits
        for effect in range(self.task.effect_count):
            tick(monitor, 2)
            bits = 0
            for item in listed(self.task.adds, effect):
                bits |= self._bit(item >> 1)
            for item in listed(self.task.draws, effect):
                for branch in listed(self.task.branches, item):
                    bits |= self.added_predicates[branch]
            self.added_predicates.push(bits)

    def at_most_one(self, groups, int group_count, long long step_limit):
        """Tries to prove that no two atoms of a group ever hold together.

        First takes out of `groups` those that an initial state refutes. Returns whether the proof succeeded,
        and an add that no delete balances, if there is one: its atom, and the atoms that might balance it.
        """
        self._select(groups, group_count)
        self._remove_crowded(ints_of(groups), group_count)
        self.holds, self.imbalance, self.step_limit = True, None, step_limit
        cdef int action, effect
        for action in range(self.task.action_count):
            effect = self.task.action_effects[action]
            if self.allowed[action] and self.added_predicates[effect] & self.group_predicates:
                if self._assume_precondition(action):
                    self._check_adds(effect)
                self._retract(0)
                if self.steps > step_limit or (not self.holds and self.imbalance is not None):
                    return False, self.imbalance
        self._spend(self.task.action_count // 8)
        return self.holds, self.imbalance

    def forbid_contradictions(self, groups, int group_count):
        """Clears the flag of each action that requires two atoms of a group."""
        self._select(groups, group_count)
        cdef int action
        for action in range(self.task.action_count):
            if self.allowed[action]:
                self.allowed[action] = self._assume_precondition(action)
                self._retract(0)

    def can_be_empty(self, groups, int group_count, long long step_limit):
        """Flags the groups for which there is no proof that one atom always holds. They must be mutexes."""
        self._select(groups, group_count)
        emptiable = np.zeros(group_count, np.int32)
        self.emptiable, self.step_limit = ints_of(emptiable), step_limit
        cdef int action, group, state
        cdef Array[int] counts
        for state in range(len(self.initial_states)):
            self._count_initial(state, &counts, group_count)
            for group in range(group_count):
                self.emptiable[group] |= counts[group] == 0
        for action in range(self.task.action_count):
            if self.allowed[action] and self._assume_precondition(action):
                self._check_deletes(self.task.action_effects[action])
            self._retract(0)
        return emptiable

    cdef int _check_adds(self, int effect) except -1:
        cdef int fact, position, draw, branch
        cdef Py_ssize_t height = self.trail.size
        self.path.push(Step(effect, -1))
        for fact in listed(self.task.adds, effect):
            if self.groups[fact >> 1] >= 0:
                self._check_add(fact >> 1)
        for position in range(length(self.task.draws, effect)):
            draw = row(self.task.draws, effect)[position]
            self.path.back().position = position
            if self._assume_formula(self.task.conditions[draw]):
                for branch in listed(self.task.branches, draw):
                    if self.added_predicates[branch] & self.group_predicates:
                        self._check_adds(branch)
            self._retract(height)
        self.path.pop()
        return 0

    cdef int _check_add(self, int atom) except -1:
        cdef int group = self.groups[atom]
        cdef int other = self.holders[group]
        cdef Step step
        if self.steps > self.step_limit:
            return 0
        if self.holds:
            for step in self.path.data[:self.path.size]:
                if self._may_add_rival(step.effect, step.position, atom):
                    self.holds = False
        if other == atom or (other >= 0 and self._is_deleted(other)):
            return 0
        if self.imbalance is None:
            self.imbalance = atom, [
                fact >> 1 for fact in self.trail.data[:self.trail.size]
                if fact & 1 and self._is_deleted(fact >> 1)
            ]
        # The add is still safe if it leaves no other atom of the group standing.
        other = self.first_members[group]
        while self.holds and other >= 0:
            self.holds = other == atom or self._is_refuted(2 * other + 1) or self._is_deleted(other)
            other = self.next_members[other]
        return 0

    cdef bint _may_add_rival(self, int effect, int skipped_position, int atom) except -1:
        cdef int fact, position, draw, branch
        cdef bint found = False
        cdef Py_ssize_t height = self.trail.size
        self._spend(1 + length(self.task.adds, effect) // 4)
        for fact in listed(self.task.adds, effect):
            if fact >> 1 != atom and self.groups[fact >> 1] == self.groups[atom]:
                return True
        for position in range(length(self.task.draws, effect)):
            draw = row(self.task.draws, effect)[position]
            if position != skipped_position and self._assume_formula(self.task.conditions[draw]):
                for branch in listed(self.task.branches, draw):
                    if self.added_predicates[branch] & self.group_predicates:
                        found = found or self._may_add_rival(branch, -1, atom)
            self._retract(height)
        return found

    cdef int _check_deletes(self, int effect) except -1:
        cdef int fact, group, draw, branch
        cdef Py_ssize_t height = self.trail.size
        self.path.push(Step(effect, -1))
        for fact in listed(self.task.deletes, effect):
            group = self.groups[fact >> 1]
            if group >= 0 and not self.emptiable[group] and not self._is_refuted(fact):
                self.emptiable[group] = self.steps > self.step_limit or not self._on_path(-1, group)
        for draw in listed(self.task.draws, effect):
            if self._assume_formula(self.task.conditions[draw]):
                for branch in listed(self.task.branches, draw):
                    self._check_deletes(branch)
            self._retract(height)
        self.path.pop()
        return 0

    cdef inline bint _is_deleted(self, int atom) except -1:
        return self._on_path(atom, -1)

    cdef bint _on_path(self, int deleted_atom, int added_group) except -1:
        """Whether every outcome that follows the path deletes the atom, or else adds to the group."""
        cdef Py_ssize_t depth
        for depth in range(self.path.size - 1, -1, -1):
            if self._surely(self.path[depth].effect, deleted_atom, added_group):
                return True
        return False

    cdef bint _surely(self, int effect, int deleted_atom, int added_group) except -1:
        cdef int fact, draw, branch
        cdef int* deletes = row(self.task.deletes, effect)
        self._spend(1 + length(self.task.draws, effect) + length(self.task.adds, effect) // 4)
        if deleted_atom >= 0:
            if binary_search(deletes, deletes + length(self.task.deletes, effect), 2 * deleted_atom + 1):
                return True
        else:
            for fact in listed(self.task.adds, effect):
                if self.groups[fact >> 1] == added_group:
                    return True
        for draw in listed(self.task.draws, effect):
            if self._is_implied(self.task.conditions[draw]):
                for branch in listed(self.task.branches, draw):
                    if not self._surely(branch, deleted_atom, added_group):
                        break
                else:
                    return True
        return False

    cdef bint _is_implied(self, int formula) noexcept:
        cdef int fact
        if formula == NO_FORMULA:
            return True
        if self.task.is_or[formula] or length(self.task.children, formula):
            return False
        for fact in listed(self.task.literals, formula):
            if not (self.known[fact] or self._is_refuted(fact ^ 1)):
                return False
        return True

    cdef inline bint _is_refuted(self, int fact) noexcept:
        cdef int group = self.groups[fact >> 1]
        if fact & 1 and group >= 0 and self.holders[group] >= 0:
            return self.holders[group] != fact >> 1
        return self.known[fact ^ 1]

    # The three below extend the context, and return False if that contradicts it.

    cdef bint _assume_precondition(self, int action) except -1:
        return self._assume(self.task.preconditions, action)

    cdef bint _assume_formula(self, int formula) except -1:
        self._spend(1)
        return formula == NO_FORMULA or self.task.is_or[formula] or self._assume(self.task.literals, formula)

    cdef bint _assume(self, Lists lists, int index) except -1:
        cdef int fact
        self._spend(1 + length(lists, index) // 2)
        for fact in listed(lists, index):
            if self._is_refuted(fact):
                return False
            if not self.known[fact]:
                self.known[fact] = True
                self.trail.push(fact)
                if fact & 1 and self.groups[fact >> 1] >= 0:
                    self.holders[self.groups[fact >> 1]] = fact >> 1
        return True

    cdef inline void _retract(self, Py_ssize_t height) noexcept:
        cdef int fact
        while self.trail.size > height:
            fact = self.trail.pop()
            self.known[fact] = False
            if fact & 1 and self.groups[fact >> 1] >= 0:
                self.holders[self.groups[fact >> 1]] = -1

    cdef int _select(self, groups, int group_count) except -1:
        cdef int atom
        self.groups, self.group_predicates = ints_of(groups), 0
        self.holders.assign(group_count, -1)
        self.first_members.assign(group_count, -1)
        self.next_members.assign(self.task.variable_count, -1)
        for atom in range(self.task.variable_count):
            if self.groups[atom] >= 0:
                self.group_predicates |= self._bit(atom)
                self.next_members[atom] = self.first_members[self.groups[atom]]
                self.first_members[self.groups[atom]] = atom
        return self._spend((self.task.variable_count + group_count) // 2)

    cdef int _remove_crowded(self, int* groups, int group_count) except -1:
        cdef int state, atom
        cdef Array[int] counts
        for state in range(len(self.initial_states)):
            self._count_initial(state, &counts, group_count)
            self.group_predicates = 0
            for atom in range(self.task.variable_count):
                if groups[atom] >= 0 and counts[groups[atom]] > 1:
                    groups[atom] = -1
                elif groups[atom] >= 0:
                    self.group_predicates |= self._bit(atom)
        return 0

    cdef int _count_initial(self, Py_ssize_t state, Array[int]* counts, int group_count) except -1:
        cdef int* facts = ints_of(self.initial_states) + state * self.task.variable_count
        cdef int fact
        counts.assign(group_count, 0)
        for fact in facts[:self.task.variable_count]:
            if fact & 1 and self.groups[fact >> 1] >= 0:
                counts.data[self.groups[fact >> 1]] += 1
        return self._spend(10 + (self.task.variable_count + group_count) // 2)

    cdef inline uint64_t _bit(self, int atom) noexcept:
        return <uint64_t>1 << (self.predicates[atom] & 63)

    cdef inline int _spend(self, Py_ssize_t steps) except -1:
        self.steps += steps
        return tick(self.monitor, steps)
