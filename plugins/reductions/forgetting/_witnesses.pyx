"""Finds the variables that can never again matter once some fact holds.

A variable `w` is a *witness* for `v` if every action that reads `v` requires a fact of `w`. Then `v`, unless
the goal reads it, can be forgotten under each fact of `w` from which `w`'s transition graph leads to none of
the required ones: a spare tyre, once the car is past it on one-way roads.
"""

from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from ssplan.containers cimport Array, ints_of
from ssplan.monitor cimport Monitor, tick
from ssplan.native.packing cimport Canonicaliser, Slot, StateRegistry, fact_in, words_of
from ssplan.native.task_view cimport NO_FORMULA, TaskView, listed, view_of
from ssplan.plugins.shared.containers.lists cimport DistinctLists

import numpy as np

from ssplan.task import Ragged

cdef enum:
    STEP_BUDGET = 30_000_000
    MOST_WITNESSES = 16  # for one variable
    ANYWHERE = -1


cdef class _Finder:
    cdef TaskView task
    cdef Monitor monitor
    cdef Array[int] required  # the current action's fact of each variable, or ANYWHERE
    cdef Array[char] was_read
    cdef vector[vector[int]] witnesses
    cdef DistinctLists needs  # pairs of a variable and a fact of its witness that one of its readers requires
    cdef DistinctLists edges
    cdef vector[vector[int]] predecessors
    cdef Array[char] is_always_reachable
    cdef Array[char] is_witness
    cdef Array[char] leads_to_reader
    cdef long long steps

    def run(self, task, Monitor monitor):
        """For each witness, the variables with the facts under which each is forgettable."""
        self.task, self.monitor = view_of(task), monitor
        self.required.assign(self.task.variable_count, ANYWHERE)
        self.was_read.assign(self.task.variable_count, False)
        self.witnesses.resize(self.task.variable_count)
        self.needs = DistinctLists()
        for fact in task.goal_facts:
            self._read(self.task.fact_variables[fact], -1)
        self._read_formula(task.goal_formula, -1)
        cdef int action, variable, witness
        for action in range(self.task.action_count):
            self._read_action(action)

        self.is_witness.assign(self.task.variable_count, False)
        cdef bint any_witness = False
        for variable in range(self.task.variable_count):
            for witness in self.witnesses[variable]:
                self.is_witness[witness] = any_witness = True
        if not any_witness:
            return {}
        self._build_graphs()
        cdef vector[vector[int]] needed = vector[vector[int]](self.task.variable_count)
        cdef int index
        for index in range(0, self.needs.items.size, 2):
            needed[self.needs.items[index]].push_back(self.needs.items[index + 1])
        found = {}
        for variable in range(self.task.variable_count):
            for witness in self.witnesses[variable]:
                facts = self._facts_past(witness, needed[variable]) if self.steps < STEP_BUDGET else None
                if facts is not None:
                    found.setdefault(witness, {})[variable] = facts
        return found

    cdef int _read_action(self, int action) except -1:
        cdef int fact
        self._set_required(action, True)
        for fact in listed(self.task.preconditions, action):
            self._read(self.task.fact_variables[fact], action)
        self._read_formula(self.task.precondition_formulas[action], action)
        self._read_effect(self.task.action_effects[action], action)
        return self._set_required(action, False)

    cdef int _read_effect(self, int effect, int action) except -1:
        cdef int draw, branch
        for draw in listed(self.task.draws, effect):
            tick(self.monitor, 2)
            self._read_formula(self.task.conditions[draw], action)
            for branch in listed(self.task.branches, draw):
                self._read_effect(branch, action)
        return 0

    cdef int _read_formula(self, int formula, int action) except -1:
        cdef int item
        if formula != NO_FORMULA:
            for item in listed(self.task.literals, formula):
                self._read(self.task.fact_variables[max(item, ~item)], action)
            for item in listed(self.task.children, formula):
                self._read_formula(item, action)
        return 0

    cdef int _read(self, int variable, int action) except -1:
        """Keeps the variable's witnesses that the action requires. The goal, -1, requires none."""
        cdef vector[int]* witnesses = &self.witnesses[variable]
        cdef int fact, witness
        cdef size_t index, kept = 0
        cdef int[2] need
        tick(self.monitor, 1 + witnesses.size())
        if action >= 0 and not self.was_read[variable]:
            for fact in listed(self.task.preconditions, action):
                if witnesses.size() == MOST_WITNESSES:
                    break
                if self.task.fact_variables[fact] != variable:
                    witnesses.push_back(self.task.fact_variables[fact])
        self.was_read[variable] = True
        for index in range(witnesses.size()):
            witness = witnesses[0][index]
            if self.required[witness] != ANYWHERE:
                need[0], need[1] = variable, self.required[witness]
                self.needs.intern_copy(need, 2)
                witnesses[0][kept] = witness
                kept += 1
        witnesses.resize(kept)
        return 0

    cdef int _set_required(self, int action, bint on) except -1:
        cdef int fact
        for fact in listed(self.task.preconditions, action):
            self.required[self.task.fact_variables[fact]] = fact if on else ANYWHERE
        return tick(self.monitor, 2)

    cdef int _build_graphs(self) except -1:
        cdef int action
        self.edges = DistinctLists()
        self.predecessors.resize(self.task.fact_count)
        self.is_always_reachable.assign(self.task.fact_count, False)
        self.leads_to_reader.assign(self.task.fact_count, False)
        for action in range(self.task.action_count):
            self._set_required(action, True)
            self._add_edges(self.task.action_effects[action])
            self._set_required(action, False)
        return 0

    cdef int _add_edges(self, int effect) except -1:
        cdef int item, branch
        for item in listed(self.task.adds, effect):
            self._add_edge(self.required[self.task.fact_variables[item]], item)
        for item in listed(self.task.deletes, effect):
            self._add_edge(item, self.task.variable_starts[self.task.fact_variables[item]])
        for item in listed(self.task.draws, effect):
            for branch in listed(self.task.branches, item):
                self._add_edges(branch)
        return 0

    cdef int _add_edge(self, int source, int target) except -1:
        cdef int[2] edge = [source, target]
        cdef int count = self.edges.starts.size - 1
        if source == ANYWHERE:
            self.is_always_reachable[target] = True
        elif self.is_witness[self.task.fact_variables[target]] and self.edges.intern_copy(edge, 2) == count:
            self.predecessors[target].push_back(source)
        return tick(self.monitor, 2)

    cdef object _facts_past(self, int witness, vector[int]& needed):
        """The witness's facts that lead to none of the needed ones, or None if there are none."""
        cdef int fact, source
        cdef int first = self.task.variable_starts[witness], stop = self.task.variable_starts[witness + 1]
        cdef Array[int] reached
        cdef Py_ssize_t index = 0, work = stop - first + needed.size()
        for fact in range(first, stop):
            self.leads_to_reader[fact] = False
        for fact in needed:
            if first <= fact < stop:
                self.leads_to_reader[fact] = True
                reached.push(fact)
        while index < reached.size < stop - first and not self.is_always_reachable[reached[index]]:
            work += self.predecessors[reached[index]].size()
            for source in self.predecessors[reached[index]]:
                if not self.leads_to_reader[source]:
                    self.leads_to_reader[source] = True
                    reached.push(source)
            index += 1
        self.steps += work
        tick(self.monitor, work)
        if index < reached.size or reached.size == stop - first:
            return None
        facts = np.empty(stop - first - reached.size, np.int32)
        cdef int* target = ints_of(facts)
        for fact in range(first, stop):
            if not self.leads_to_reader[fact]:
                target[0] = fact
                target += 1
        self.steps += 10 * len(facts)  # The lists take memory, and time in every new state.
        return facts


cdef class Forgetter(Canonicaliser):
    """Gives the variables that `GroundTask.forgettable` lists for a state's facts their defaults."""

    cdef object forgettable
    cdef Array[int] witnesses
    cdef Array[uint64_t] remembered  # by fact: a mask of the variables that stay
    cdef dict forgotten  # by the witnesses' facts

    def __init__(self, task, StateRegistry registry):
        super().__init__(task, registry)
        self.forgettable, self.forgotten = task.forgettable, {}
        if self.forgettable is None:
            return
        cdef Py_ssize_t fact, width = registry.width
        cdef Slot slot
        facts = self.forgettable.owners
        self.remembered.assign(task.fact_count * width, ~(<uint64_t>0))
        for fact, variable in zip(facts.tolist(), self.forgettable.items.tolist()):
            slot = registry.variable_slots[variable]
            self.remembered[fact * width + slot.word] &= ~slot.mask
        for variable in sorted(set(task.fact_variables[facts].tolist())):
            self.witnesses.push(variable)

    cdef void canonicalise(self, uint64_t* packed, Py_ssize_t count) noexcept:
        cdef Py_ssize_t word, fact, width = self.registry.width
        cdef int witness
        for _ in range(count):
            for witness in self.witnesses.data[:self.witnesses.size]:
                fact = fact_in(self.registry, packed, witness)
                for word in range(width):
                    packed[word] &= self.remembered[fact * width + word]
            packed += width

    def forgotten_variables(self, int state):
        cdef const uint64_t* packed = words_of(self.registry, state)
        cdef int* witnesses = self.witnesses.data
        facts = tuple([fact_in(self.registry, packed, each) for each in witnesses[:self.witnesses.size]])
        if facts not in self.forgotten:
            self.forgotten[facts] = frozenset().union(*[self.forgettable[fact].tolist() for fact in facts])
        return self.forgotten[facts]


def forgettable(task, monitor):
    """The value of `GroundTask.forgettable`."""
    found = _Finder().run(task, monitor)
    witnesses, forgotten = set(), set()
    facts, variables = [], []
    # No variable may be both. The witnesses that forget most choose first.
    for witness in sorted(found, key=lambda each: (-sum(map(len, found[each].values())), each)):
        if witness in forgotten:
            continue
        for variable, under in found[witness].items():
            if variable not in witnesses:
                witnesses.add(witness)
                forgotten.add(variable)
                facts.append(under)
                variables.append(np.full(len(under), variable, np.int32))
    if not facts:
        return None
    facts = np.concatenate(facts)
    starts = np.concatenate([[0], np.cumsum(np.bincount(facts, minlength=task.fact_count))])
    return Ragged(starts, np.concatenate(variables)[np.argsort(facts, kind="stable")])
