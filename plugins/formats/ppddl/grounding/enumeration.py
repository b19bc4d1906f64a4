"""Lists every binding of a small task that fits the types and the static atoms.

The stages after grounding drop what cannot be reached. For a small task that costs less than loading tarski
and clingo, which take a fifth of a short run.
"""

import math
from itertools import product

import numpy as np

from ssplan.plugins.formats.ppddl._limits import Limits
from ssplan.plugins.formats.ppddl.grounding.bindings import (
    Bindings,
    Relaxed,
    adds_in,
    factorise,
    relax,
    slots_in,
)
from ssplan.plugins.formats.ppddl.parsing.lifted_task import (
    Atom,
    ComputedProbabilistic,
    Formula,
    Junction,
    LiftedTask,
    Literal,
    Probabilistic,
    Quantified,
    Update,
    When,
    functions_in,
)
from ssplan.task import Ints

# Each is about 10 ms of work.
_MOST_PARTS = 200_000  # of all ground actions
_MOST_ROWS = 100_000  # of all factors, before the static atoms thin them out
_MOST_ATOMS = 3000


def enumerated(lifted: LiftedTask, limits: Limits) -> tuple[list[Atom], list[Bindings]] | None:
    """What `reachable` returns, and more, in the same order. None if the task is not small and plain."""
    # A limit is about the bindings that can be reached.
    if lifted.state_functions or lifted.axioms or limits != Limits():
        return None
    factors = [
        factorise(list(range(len(each.parameters))), relax(each.precondition)) for each in lifted.schemas
    ]
    rows = sum(
        math.prod(len(schema.parameters[slot]) for slot in slots)
        for schema, parts in zip(lifted.schemas, factors, strict=True)
        for slots, _ in parts
    )
    if rows > _MOST_ROWS or len(lifted.certain_atoms) > _MOST_ROWS // 10 or (atoms := _atoms(lifted)) is None:
        return None
    bindings, size = [], 0
    for schema, parts in zip(lifted.schemas, factors, strict=True):
        tables = [
            (slots, _table(lifted, schema.parameters, slots, conditions)) for slots, conditions in parts
        ]
        bindings.append(Bindings(schema, tables))
        size += bindings[-1].count * (_size(schema.precondition) + _size(schema.effect))
        if size > _MOST_PARTS:
            return None
    return atoms, bindings


def _atoms(lifted: LiftedTask) -> list[Atom] | None:
    atoms = {atom for atom in lifted.certain_atoms if atom[0] in lifted.fluents}
    effects = [(schema.effect, dict(enumerate(schema.parameters))) for schema in lifted.schemas]
    left = 4 * _MOST_ATOMS
    for effect, parameters in [*effects, *((draw, {}) for draw in lifted.initial_draws)]:
        for literal, _, ranges in adds_in(effect, [], parameters):
            slots = list(slots_in([literal]))
            left -= math.prod(len(ranges[slot]) for slot in slots)
            if left < 0:
                return None
            for row in product(*(ranges[slot] for slot in slots)):
                objects = (term if term >= 0 else row[slots.index(~term)] for term in literal.terms)
                atoms.add((literal.predicate, *objects))
    return sorted(atoms) if len(atoms) <= _MOST_ATOMS else None


def _table(
    lifted: LiftedTask, parameters: list[tuple[int, ...]], slots: list[int], conditions: list[Relaxed]
) -> Ints:
    table = np.zeros((1, 0), np.int32)
    for slot in slots:
        objects = np.array(sorted(parameters[slot]), np.int32)
        table = np.column_stack([np.repeat(table, len(objects), axis=0), np.tile(objects, len(table))])
    for literal in conditions:
        if (
            isinstance(literal, Literal)
            and literal.predicate not in lifted.fluents
            and len(literal.terms) < 4
        ):
            table = table[_holds(lifted, literal, table, slots)]
    return table


def _holds(lifted: LiftedTask, literal: Literal, table: Ints, slots: list[int]) -> np.ndarray:
    """For each row, whether a static atom holds. Its objects are read as the digits of one number."""
    digits = len(lifted.objects) ** np.arange(len(literal.terms), dtype=np.int64)
    true = [atom[1:] for atom in lifted.certain_atoms if atom[0] == literal.predicate]
    known = np.sort(np.array(true, np.int64).reshape(len(true), len(digits)) @ digits)
    asked = np.zeros(len(table), np.int64)
    for term, digit in zip(literal.terms, digits, strict=True):
        asked += digit * (term if term >= 0 else table[:, slots.index(~term)].astype(np.int64))
    return np.asarray(known.searchsorted(asked) < known.searchsorted(asked, "right"))


def _size(formula: Formula) -> int:
    """How many parts one ground instance has at most."""
    # Arithmetic may fail for a binding that cannot be reached.
    if isinstance(formula, ComputedProbabilistic) or (
        isinstance(formula, Update) and functions_in(formula.amount)
    ):
        return _MOST_PARTS + 1
    if isinstance(formula, Junction):
        return 1 + sum(map(_size, formula.parts))
    if isinstance(formula, Quantified):
        return 1 + math.prod(map(len, formula.variables.values())) * _size(formula.body)
    if isinstance(formula, Probabilistic):
        return 1 + sum(_size(branch) for _, branch in formula.branches)
    return 1 + _size(formula.condition) + _size(formula.effect) if isinstance(formula, When) else 1
