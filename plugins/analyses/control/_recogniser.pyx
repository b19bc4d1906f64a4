"""Tells whether a set of atoms is a state for which a ground task, and all that is derived from it, holds.

Grounding, reductions and heuristics rely on what is true in every reachable state: the task's variables, and
that some facts, or pairs of them, never hold. A state that keeps all those has only successors that do.
"""

cimport cython

from ssplan.containers cimport Array
from ssplan.ground cimport GroundSSP
from ssplan.monitor cimport Monitor
from ssplan.native.packing cimport words_of
from ssplan.native.task_view cimport TaskView, view_of
from ssplan.plugins.shared.task.mutexes cimport Mutexes

from libc.stdint cimport uint64_t
from libc.string cimport memcmp

import numpy as np

from ssplan.plugins.shared.task.analysis import TaskAnalysis, TooLarge

cdef Py_ssize_t WORK_FOR_MUTEXES = 100_000_000

cdef enum:
    IGNORED = -1


@cython.final
cdef class Recogniser:
    """Without `trusts_pairs`, or in a task too large for them, it accepts only states that were met."""

    cdef object _task  # keeps the view alive
    cdef TaskView _view
    cdef dict _numbers  # by atom: its fact, or IGNORED
    cdef Mutexes _mutexes  # or None
    cdef Array[char] _never_empty  # by variable
    cdef Array[int] _facts  # of the atoms that were last read, by variable; -1 where none was named
    cdef Array[int] _checked  # those of them whose pairs count
    cdef Array[uint64_t] _packed

    def __init__(self, task, Monitor monitor, bint trusts_pairs):
        self._task, self._view = task, view_of(task)
        self._numbers = dict.fromkeys([*task.static_atoms, *task.dropped_atoms], IGNORED)
        self._numbers.update({atom: fact for fact, atom in enumerate(task.atoms) if atom is not None})
        for fact in task.variable_starts[:-1].tolist():
            self._never_empty.push(task.atoms[fact] is not None)
        try:
            if trusts_pairs:
                self._mutexes = Mutexes(TaskAnalysis(task, monitor), WORK_FOR_MUTEXES)
        except TooLarge:
            pass

    def ignore(self, atoms):
        """Takes those of the atoms that it does not know for constants, and returns them."""
        unknown = [atom for atom in atoms if atom not in self._numbers]
        self._numbers.update(dict.fromkeys(unknown, IGNORED))
        return unknown

    def knows(self, atom):
        return atom in self._numbers

    def allows_together(self, atoms):
        """Whether nothing that it knows speaks against these atoms holding at once."""
        return _read(self, atoms) and (self._mutexes is None or _keeps_pairs(self))

    def state(self, GroundSSP ssp not None, atoms):
        """The number, new if need be, of the state with just these atoms; -1 if it breaks an assumption."""
        if not _read(self, atoms):
            return -1
        cdef int variable, state
        missing = None
        for variable in range(self._facts.size):
            if self._facts[variable] < 0:
                self._facts[variable] = self._view.variable_starts[variable]
                if self._never_empty[variable]:
                    missing = [*(missing or ()), variable]
                else:
                    self._checked.push(self._facts[variable])
        if self._mutexes is not None and not _keeps_pairs(self):
            return -1
        self._packed.assign(ssp.registry.width, 0)
        ssp.registry.pack(self._facts.data, self._packed.data)
        if self._mutexes is not None:
            state = ssp.number(self._packed.data)
        else:
            ssp.canonicalise(self._packed.data, 1)
            state = ssp.registry.find(self._packed.data)
        if state >= 0 and missing is not None and not ssp.forgotten_variables(state).issuperset(missing):
            return -1
        return state

    def renamed(self, GroundSSP ssp not None, int state):
        """After `state`: the facts that were read, if the SSP's state is a renaming of them; else None."""
        if not ssp.folded:
            return None
        ssp.registry.pack(self._facts.data, self._packed.data)
        if not memcmp(self._packed.data, words_of(ssp.registry, state), self._packed.size * sizeof(uint64_t)):
            return None
        return np.array([fact for fact in self._facts.data[:self._facts.size]], np.int32)


cdef bint _read(Recogniser self, atoms) except -1:
    cdef int fact
    self._facts.assign(self._view.variable_count, -1)
    self._checked.clear()
    for atom in atoms:
        if (number := self._numbers.get(atom)) is None:
            return False
        fact = number
        if fact != IGNORED:
            if self._facts[self._view.fact_variables[fact]] >= 0:
                return False
            self._facts[self._view.fact_variables[fact]] = fact
            self._checked.push(fact)
    return True


cdef bint _keeps_pairs(Recogniser self) noexcept:
    cdef Py_ssize_t word, words = self._mutexes.words
    cdef const uint64_t* companions
    cdef int fact
    self._packed.assign(words, 0)
    for fact in self._checked.data[:self._checked.size]:
        self._packed[fact >> 6] |= 1ULL << (fact & 63)
    for fact in self._checked.data[:self._checked.size]:
        companions = self._mutexes.companions.data + fact * words
        for word in range(words):
            if self._packed[word] & ~companions[word]:
                return False
    return True
