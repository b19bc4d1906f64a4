"""Finds the few instances of a large quantifier that a static atom lets through.

In `(forall (?to) (when (road ?from ?to) ...))` only the rows of `road` matter, not every object for every
action. Such an atom is the quantifier's *guard*.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import attrs

from ssplan.monitor import Monitor
from ssplan.plugins.formats.ppddl.parsing.lifted_task import (
    Formula,
    Junction,
    LiftedTask,
    Literal,
    Objects,
    Probabilistic,
    Quantified,
    When,
)

# Up to this many instances, trying them all is quicker than indexing a guard.
_FEW_INSTANCES = 4096


class Guard(NamedTuple):
    outer_slots: list[int]
    """The guard's variables that are bound outside the quantifier."""
    slots: list[int]
    """Those that it binds itself."""
    matches: dict[Objects, list[Objects]]
    """The objects for `slots`, by those for `outer_slots`, in the order of the full expansion."""
    body: Formula
    """The quantifier's body, under a quantifier for the variables that are left."""


def find_guard(quantifier: Quantified, lifted: LiftedTask, monitor: Monitor) -> Guard | None:
    def slots_of(literal: Literal) -> set[int]:
        return {~term for term in literal.terms if term < 0}

    if math.prod(map(len, quantifier.variables.values())) <= _FEW_INSTANCES:
        return None
    own = quantifier.variables.keys()
    candidates = [
        literal
        for literal in _required_atoms(quantifier.body, quantifier.is_or)
        if literal.predicate not in lifted.fluents and slots_of(literal) & own
    ]
    if not candidates:
        return None
    guard = max(candidates, key=lambda literal: (len(slots_of(literal) - own), len(slots_of(literal))))
    outer_slots, slots = sorted(slots_of(guard) - own), sorted(slots_of(guard) & own)
    ranges = {slot: set(quantifier.variables[slot]) for slot in slots}
    matches = defaultdict(list)
    for atom in sorted(atom for atom in lifted.certain_atoms if atom[0] == guard.predicate):
        monitor.poll()
        binding: dict[int, int] = {}
        pairs = zip(guard.terms, atom[1:], strict=True)
        fits = all(
            (term if term >= 0 else binding.setdefault(~term, given)) == given for term, given in pairs
        )
        if fits and all(binding[slot] in ranges[slot] for slot in slots):
            matches[tuple(map(binding.__getitem__, outer_slots))].append(
                tuple(map(binding.__getitem__, slots))
            )
    for rows in matches.values():
        rows.sort(key=lambda row: row[::-1])
    rest = {slot: objects for slot, objects in quantifier.variables.items() if slot not in ranges}
    return Guard(outer_slots, slots, matches, attrs.evolve(quantifier, variables=rest))


def _required_atoms(body: Formula, is_or: bool) -> Iterator[Literal]:
    """Atoms without which an instance adds nothing to its `exists`, or to its `forall`."""
    if isinstance(body, When):
        yield from _required_atoms(body.condition, True)
    elif isinstance(body, Probabilistic):
        effects = [effect for _, effect in body.branches if not isinstance(effect, Junction) or effect.parts]
        if len(effects) == 1 and isinstance(effects[0], When):
            yield from _required_atoms(effects[0], is_or)
    elif isinstance(body, Junction) and (body.is_or != is_or or len(body.parts) == 1):
        for part in body.parts:
            yield from _required_atoms(part, is_or)
    elif isinstance(body, Quantified) and body.is_or == is_or:
        inner = {~slot for slot in body.variables}
        yield from (atom for atom in _required_atoms(body.body, is_or) if inner.isdisjoint(atom.terms))
    elif isinstance(body, Literal) and body.positive == is_or:
        yield body
