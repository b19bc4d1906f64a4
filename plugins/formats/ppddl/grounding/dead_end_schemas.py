"""Dead-end pruning before grounding: drops the schemas that apply only once the goal is lost for good."""

from collections.abc import Iterator
from fractions import Fraction

import attrs

from ssplan.plugins.formats.ppddl.parsing.lifted_task import (
    Formula,
    Junction,
    LiftedTask,
    Literal,
    Schema,
    Update,
    leaves,
)


def without_dead_end_schemas(lifted: LiftedTask) -> LiftedTask:
    """Such a schema requires the opposite of a goal literal that no effect can bring about."""
    achievable = {
        (leaf.predicate, leaf.positive)
        for schema in lifted.schemas
        for leaf in leaves(schema.effect)
        if isinstance(leaf, Literal)
    }
    fatal = {
        (literal.predicate, literal.terms, not literal.positive)
        for literal in _conjuncts(lifted.goal)
        if (literal.predicate, literal.positive) not in achievable
    }

    def is_dead(schema: Schema) -> bool:
        required = _conjuncts(schema.precondition)
        return any((literal.predicate, literal.terms, literal.positive) in fatal for literal in required)

    # A cost that might be undefined is still reported.
    kept = [schema for schema in lifted.schemas if not (is_dead(schema) and _has_plain_costs(schema))]
    return attrs.evolve(lifted, schemas=kept)


def _has_plain_costs(schema: Schema) -> bool:
    amounts = [leaf.amount for leaf in leaves(schema.effect) if isinstance(leaf, Update)]
    return all(isinstance(amount, Fraction) for amount in amounts)


def _conjuncts(condition: Formula) -> Iterator[Literal]:
    if isinstance(condition, Literal):
        yield condition
    elif isinstance(condition, Junction) and not condition.is_or:
        for part in condition.parts:
            yield from _conjuncts(part)
