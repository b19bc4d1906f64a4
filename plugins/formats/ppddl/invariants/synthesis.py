"""Finds mutex groups by invariant synthesis (Helmert, AIJ 2009, section 5).

A *candidate* is a set of predicates, each with the positions of its arguments that are the candidate's
parameters. The atoms that agree on those arguments are a group. A candidate is refuted by an add that no
delete balances, and is then tried again with the predicate of each delete that might.

Candidates are lifted, as in the paper, but they are checked against the reachable ground actions. So static
conditions and inequalities count, and any number of arguments may be left out of the parameters.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import combinations, groupby, islice, product

import numpy as np

from ssplan.monitor import Monitor
from ssplan.plugins.formats.ppddl.invariants.balance import BalanceChecker
from ssplan.plugins.formats.ppddl.parsing.lifted_task import Atom
from ssplan.task import GroundTask, Ints

_Part = tuple[int, tuple[int, ...]]
_Candidate = tuple[_Part, ...]

_STEP_BUDGET = 30_000_000
_STEPS_PER_ACTION = 50
_STEPS_PER_CANDIDATE = 5_000
_STEPS_PER_KEY = 50
_MOST_PARTS_PER_PREDICATE = 32


class Synthesis:
    """Works on a task with a binary variable for each of the sorted `atoms`."""

    def __init__(self, task: GroundTask, atoms: list[Atom], monitor: Monitor) -> None:
        self._task, self._atoms, self._monitor = task, atoms, monitor
        self._predicates = np.array([atom[0] for atom in atoms], np.int32)
        self._budget = _STEP_BUDGET + _STEPS_PER_ACTION * task.action_count
        self._ranges: dict[int, slice] = {}
        start = 0
        for predicate, run in groupby(self._predicates.tolist()):
            self._ranges[predicate] = slice(start, start := start + len(list(run)))
        self._group_numbers: dict[tuple[int, ...], int] = {}
        self._part_groups: dict[_Part, Ints] = {}
        self._overhead = 0

    def mutex_groups(self, possible_atoms: Ints, allowed_actions: Ints) -> list[list[int]]:
        """Groups of which at most one atom holds. Clears the flags of the actions that require two.

        The invariants with most groups come first: where each block is says more than what the hand holds.
        """
        checker = BalanceChecker(self._task, allowed_actions, self._predicates, self._monitor)
        impossible = possible_atoms == 0
        queue = deque(self._seeds())
        seen = set(queue)
        found: list[list[list[int]]] = []
        self._overhead = 0
        while queue and checker.steps + self._overhead < self._budget:
            self._monitor.poll()
            candidate = queue.popleft()
            groups = self._groups(candidate)
            groups[impossible] = -1
            count = len(self._group_numbers)
            holds, imbalance = checker.at_most_one(groups, count, self._budget - self._overhead)
            if holds and (members := _members(groups)):
                found.append(members)
                checker.forbid_contradictions(groups, count)
            for refined in self._refinements(candidate, *imbalance) if imbalance else ():
                if refined not in seen:
                    seen.add(refined)
                    queue.append(refined)
        return [group for members in sorted(found, key=len, reverse=True) for group in members]

    def can_be_empty(self, variables: list[list[int]], allowed_actions: Ints) -> list[bool]:
        """For each of some disjoint mutex groups, False if one of its atoms always holds."""
        groups = np.full(len(self._atoms), -1, np.int32)
        for number, members in enumerate(variables):
            if len(members) > 1:
                groups[members] = number
        checker = BalanceChecker(self._task, allowed_actions, self._predicates, self._monitor)
        return [bool(flag) for flag in checker.can_be_empty(groups, len(variables), self._budget)]

    def _seeds(self) -> Iterator[_Candidate]:
        for predicate, atoms in self._ranges.items():
            positions = range(len(self._atoms[atoms.start]) - 1)
            subsets = (kept for size in reversed(positions) for kept in combinations(positions, size))
            yield ((predicate, tuple(positions)),)
            yield from (((predicate, kept),) for kept in islice(subsets, _MOST_PARTS_PER_PREDICATE))

    def _groups(self, candidate: _Candidate) -> Ints:
        self._overhead += _STEPS_PER_CANDIDATE
        groups = np.full(len(self._atoms), -1, np.int32)
        for part in candidate:
            predicate, positions = part
            if part not in self._part_groups:
                numbers, column = self._group_numbers, []
                for atom in self._atoms[self._ranges[predicate]]:
                    self._monitor.poll()
                    column.append(numbers.setdefault(tuple([atom[at + 1] for at in positions]), len(numbers)))
                self._part_groups[part] = np.array(column, np.int32)
                self._overhead += _STEPS_PER_KEY * len(column)
            groups[self._ranges[predicate]] = self._part_groups[part]
        return groups

    def _refinements(self, candidate: _Candidate, added: int, deleted: list[int]) -> Iterator[_Candidate]:
        """The candidates in which one of the deleted atoms joins the added atom's group."""
        parts = dict(candidate)
        added_predicate, *added_objects = self._atoms[added]
        parameters = [added_objects[position] for position in parts[added_predicate]]
        for atom in deleted:
            predicate, *objects = self._atoms[atom]
            if predicate in parts:
                continue
            places = [[at for at, each in enumerate(objects) if each == wanted] for wanted in parameters]
            for positions in islice(product(*places), _MOST_PARTS_PER_PREDICATE):
                self._overhead += _STEPS_PER_KEY * (len(candidate) + 10)
                if len(set(positions)) == len(positions):
                    yield _canonical([*candidate, (predicate, positions)])


def _canonical(parts: list[_Part]) -> _Candidate:
    """Orders the parts by predicate, and the parameters as the first part has them."""
    parts.sort()
    first = parts[0][1]
    order = sorted(range(len(first)), key=first.__getitem__)
    return tuple((predicate, tuple(positions[at] for at in order)) for predicate, positions in parts)


def _members(groups: Ints) -> list[list[int]]:
    """The groups that have several atoms."""
    members = defaultdict(list)
    atoms = np.flatnonzero(groups >= 0)
    atoms = atoms[np.bincount(groups[atoms])[groups[atoms]] > 1]
    for atom, group in zip(atoms.tolist(), groups[atoms].tolist(), strict=True):
        members[group].append(atom)
    return list(members.values())
