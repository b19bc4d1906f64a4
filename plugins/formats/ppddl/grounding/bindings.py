"""The bindings of a schema's parameters, and what the delete relaxation reads of a schema.

Parameters that no precondition links are independent. Each linked set is a *factor*, and the bindings of a
schema are the product of those of its factors.
"""

import math
from collections.abc import Iterable, Iterator

import attrs
import numpy as np

from ssplan.plugins.formats.ppddl.parsing.lifted_task import (
    Formula,
    Junction,
    Literal,
    Probabilistic,
    Quantified,
    Schema,
    Variables,
    When,
)
from ssplan.task import Ints

Relaxed = Literal | Junction | Quantified
"""A positive atom, or a junction or `exists` of such."""


class Bindings:
    """The bindings of one schema: the product of a table for each factor."""

    def __init__(self, schema: Schema, factors: list[tuple[list[int], Ints]]) -> None:
        self.name = schema.name
        self._arity = len(schema.parameters)
        self.count = math.prod(len(table) for _, table in factors)
        self._factors = factors[::-1]

    def rows(self, start: int, stop: int) -> Ints:
        indices = np.arange(start, stop)
        rows = np.empty((stop - start, self._arity), np.int32)
        for slots, table in self._factors:
            indices, chosen = np.divmod(indices, len(table))
            rows[:, slots] = table[chosen]
        return rows

    def row(self, index: int) -> list[int]:
        row = [0] * self._arity
        for slots, table in self._factors:
            index, chosen = divmod(index, len(table))
            for slot, value in zip(slots, table[chosen].tolist(), strict=True):
                row[slot] = value
        return row


def relax(condition: Formula, with_exists: bool = False) -> list[Relaxed]:
    """Conjuncts that the condition implies, made of positive atoms."""
    if isinstance(condition, Literal) and condition.positive:
        return [condition]
    if with_exists and isinstance(condition, Quantified) and condition.is_or:
        body = relax(condition.body, with_exists)
        return [attrs.evolve(condition, body=Junction(False, [*body]))] if body else []
    if not isinstance(condition, Junction):
        return []
    parts = [relax(part, with_exists) for part in condition.parts]
    if not condition.is_or or len(parts) == 1:
        return [conjunct for part in parts for conjunct in part]
    return [Junction(True, [Junction(False, [*part]) for part in parts])] if parts and all(parts) else []


def slots_in(formulas: Iterable[Formula]) -> set[int]:
    slots: set[int] = set()
    for formula in formulas:
        if isinstance(formula, Literal):
            slots.update(~term for term in formula.terms if term < 0)
        elif isinstance(formula, Junction):
            slots |= slots_in(formula.parts)
        elif isinstance(formula, Quantified):
            slots |= slots_in([formula.body]) - formula.variables.keys()
    return slots


def factorise(slots: list[int], conjuncts: list[Relaxed]) -> list[tuple[list[int], list[Relaxed]]]:
    """Splits the slots, and the conjuncts with them, into sets that share no conjunct."""
    linked = {slot: {slot} for slot in slots}
    for conjunct in conjuncts:
        merged = set().union(*(linked[slot] for slot in slots_in([conjunct])))
        linked.update(dict.fromkeys(merged, merged))
    factors: dict[int, tuple[list[int], list[Relaxed]]] = {} if slots else {0: ([], [])}
    for slot in slots:
        factors.setdefault(min(linked[slot]), ([], []))[0].append(slot)
    for conjunct in conjuncts:
        used = slots_in([conjunct])
        factors[min(linked[min(used)]) if used else 0][1].append(conjunct)
    return list(factors.values())


def adds_in(
    effect: Formula, conditions: list[Relaxed], quantified: Variables
) -> Iterator[tuple[Literal, list[Relaxed], Variables]]:
    """Each atom that some outcome adds, with the conditions and quantified variables above it."""
    if isinstance(effect, Literal) and effect.positive:
        yield effect, conditions, quantified
    elif isinstance(effect, Junction):
        for part in effect.parts:
            yield from adds_in(part, conditions, quantified)
    elif isinstance(effect, Probabilistic):
        for _, branch in effect.branches:
            yield from adds_in(branch, conditions, quantified)
    elif isinstance(effect, When):
        yield from adds_in(effect.effect, conditions + relax(effect.condition), quantified)
    elif isinstance(effect, Quantified):
        yield from adds_in(effect.body, conditions, quantified | effect.variables)
