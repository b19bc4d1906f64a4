"""Follows a policy file's rules through a model, and says where they do not fit it."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ssplan.errors import InputError, suggestion
from ssplan.ground import GroundSSP
from ssplan.monitor import Monitor
from ssplan.policy._labels import key, normalised, plain
from ssplan.policy._reader import PolicyFile
from ssplan.ssp import SSP
from ssplan.task import Ints


class Undecidable(Exception):
    """A rule looks at an atom that this SSP has dropped."""


class Forgotten(Undecidable):
    """A rule looks at an atom that this SSP has forgotten."""


def follow(file: PolicyFile, ssp: SSP, monitor: Monitor, complete: bool) -> tuple[Ints, Ints]:
    """The non-goal states that the policy reaches, and its actions. `complete`: no atom was dropped."""
    if file.rules and file.over_atoms != isinstance(ssp, GroundSSP):
        raise InputError(
            f"{file.name}: the policy belongs to another kind of model: its states are "
            + ("sets of atoms, and this model has none" if file.over_atoms else 'not over a list of "atoms"')
        )
    rules = _AtomRules(file, ssp, complete) if isinstance(ssp, GroundSSP) else _LabelRules(file, ssp)
    spell: Callable[[Any], str] = normalised if file.over_atoms else lambda label: key(plain(label))
    name_of = cache(lambda action: spell(ssp.action_label(action)))
    queue = [int(state) for state, chance in zip(*ssp.initial_arrays(), strict=True) if chance > 0]
    seen, states, actions = set(queue), [], []
    for state in queue:
        monitor.poll()
        if ssp.is_goal(state):
            continue
        number = rules.first_match(state)
        if number is None:
            raise InputError(
                f"{file.name}: the policy reaches {ssp.describe(state)}, for which it has no rule. "
                + rules.why_uncovered()
            )
        action, wanted = -1, file.rules[number].action
        if wanted is not None:
            wanted = wanted if file.over_atoms else key(wanted)
            applicable = {name_of(entry[0]): entry for entry in ssp.transitions(state)}
            if wanted not in applicable:
                raise InputError(
                    f"{file.name}: rule {number + 1} names the action {wanted:.200}, which is not "
                    f"applicable in {ssp.describe(state)}.{suggestion(wanted[:200], applicable)}"
                )
            action, _, outcomes = applicable[wanted]
            fresh = dict.fromkeys(successor for successor, _ in outcomes if successor not in seen)
            seen.update(fresh)
            queue += fresh
        states.append(state)
        actions.append(action)
    return np.array(states, np.int32), np.array(actions, np.int32)


class _LabelRules:
    def __init__(self, file: PolicyFile, ssp: SSP) -> None:
        self._ssp = ssp
        self._numbers = {key(rule.state): number for number, rule in reversed(list(enumerate(file.rules)))}

    def first_match(self, state: int) -> int | None:
        return self._numbers.get(key(plain(self._ssp.state_label(state))))

    def why_uncovered(self) -> str:
        return "It is not closed, or was made for another model."


class _AtomRules:
    """Sets of atoms are bit masks, and the rules that look at the same atoms share a hash table."""

    def __init__(self, file: PolicyFile, ssp: GroundSSP, complete: bool) -> None:
        self._ssp, self._rules, task = ssp, file.rules, ssp.task
        atoms = set().union(*{rule.atoms for rule in file.rules if rule.atoms})
        self._bits = {atom: 1 << index for index, atom in enumerate(sorted(atoms))}
        self._foreign = sorted(atoms.difference(task.atoms, task.static_atoms))
        if self._foreign and not complete:
            raise Undecidable
        self._static = self._mask(set(task.static_atoms))
        looked_at = cache(self._mask)
        self._masks = [(looked_at(rule.atoms), self._mask(rule.state)) for rule in file.rules]
        self._tables = cache(self._tables_without)

    def first_match(self, state: int) -> int | None:
        forgotten, tables = self._tables(self._ssp.forgotten_variables(state))
        true = self._static | self._mask(self._ssp.state_label(state))
        matches = [table[true & mask] for mask, table in tables.items() if true & mask in table]
        if not matches:
            return None
        if self._masks[min(matches)][0] & forgotten:
            raise Forgotten
        return min(matches)

    def why_uncovered(self) -> str:
        if not self._foreign:
            return "It is not closed, or was made for another task."
        return f"It seems to belong to another task: this one has no {self._foreign[0]:.200}."

    def _mask(self, atoms: Any) -> int:
        return sum(self._bits.get(atom, 0) for atom in atoms)

    def _tables_without(self, variables: frozenset[int]) -> tuple[int, dict[int, dict[int, int]]]:
        """The mask of these variables' atoms, and the first rule that matches whatever those are."""
        task, starts = self._ssp.task, self._ssp.task.variable_starts
        forgotten = self._mask(
            task.atoms[fact] for v in variables for fact in range(starts[v], starts[v + 1])
        )
        tables: dict[int, dict[int, int]] = {}
        for number, (mask, true) in enumerate(self._masks):
            tables.setdefault(mask & ~forgotten, {}).setdefault(true & ~forgotten, number)
        return forgotten, tables
