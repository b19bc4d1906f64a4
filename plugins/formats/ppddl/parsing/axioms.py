"""Reads the rules of derived predicates (PDDL 2.2)."""

import attrs

from ssplan.plugins.formats.ppddl.parsing.formulas import FormulaReader, application
from ssplan.plugins.formats.ppddl.parsing.lifted_task import (
    Derived,
    Formula,
    Junction,
    Literal,
    Quantified,
    Schema,
    leaves,
)
from ssplan.plugins.formats.ppddl.parsing.syntax import Group, error, operands
from ssplan.plugins.formats.ppddl.parsing.vocabulary import Vocabulary

_DEEPEST_UNFOLDING = 2


def read_axioms(
    sections: list[Group], vocabulary: Vocabulary, reader: FormulaReader
) -> dict[int, list[Schema]]:
    """Call it before any other formula is read, since it tells the reader which predicates are derived."""
    predicates = [vocabulary.declare_derived(operands(section, 2)[0]) for section in sections]
    reader.derived_predicates.update(predicates)
    axioms: dict[int, list[Schema]] = {}
    for predicate, (_, head, body) in zip(predicates, sections, strict=True):
        name, variables = application(head, "a predicate")
        scope, parameters = reader.parameters(Group(variables))
        condition = reader.condition(body, scope)
        rule = Schema(str(name), list(parameters.values()), condition, Junction(False, []), name)
        axioms.setdefault(predicate, []).append(rule)
    _check_stratified(axioms, vocabulary)
    for predicate in list(axioms):
        _linearise(predicate, axioms, vocabulary)
    return axioms


def with_implied_atoms(schema: Schema, axioms: dict[int, list[Schema]]) -> Schema:
    """Adds to the precondition what its derived atoms plainly imply, which narrows the bindings to try."""
    required = [part for part in _operands(schema.precondition, is_or=False) if isinstance(part, Derived)]
    if not required:
        return schema
    identity = [~slot for slot in range(len(schema.parameters))]
    implied = [_implied(part, identity, axioms, _DEEPEST_UNFOLDING) for part in required]
    return attrs.evolve(schema, precondition=Junction(False, [schema.precondition, *implied]))


def _implied(formula: Formula, arguments: list[int], axioms: dict[int, list[Schema]], depth: int) -> Formula:
    """A weaker formula, of basic atoms and without quantifiers. `arguments` has the term for each slot."""
    if isinstance(formula, Junction):
        return Junction(formula.is_or, [_implied(part, arguments, axioms, depth) for part in formula.parts])
    if isinstance(formula, Literal | Derived) and formula.positive:
        terms = [term if term >= 0 else arguments[~term] for term in formula.terms]
        if isinstance(formula, Literal):
            return Literal(formula.predicate, tuple(terms), True)
        if depth:
            rules = axioms[formula.predicate]
            return Junction(True, [_implied(rule.precondition, terms, axioms, depth - 1) for rule in rules])
    return Junction(False, [])


def _linearise(predicate: int, axioms: dict[int, list[Schema]], vocabulary: Vocabulary) -> None:
    """Turns "a path is two paths" into "a path is a step and a path", which grounds far smaller."""
    rules = [
        attrs.evolve(rule, precondition=part)
        for rule in axioms[predicate]
        for part in _operands(rule.precondition, is_or=True)
    ]
    joins = {rule: half for rule in rules if (half := _first_half(predicate, rule))}
    if len(joins) != 1:
        return
    [(join, half)] = joins.items()
    # No file can spell this name.
    half.predicate = step = len(vocabulary.predicates)
    vocabulary.predicates[f"{join.name} step"] = step, 2
    axioms[step] = [rule for rule in rules if rule is not join]
    anything = [tuple(vocabulary.objects.values())] * 2
    single = attrs.evolve(join, parameters=anything, precondition=Derived(step, (~0, ~1), True))
    axioms[predicate] = [single, join]


def _first_half(predicate: int, rule: Schema) -> Derived | None:
    """The atom `(p ?a ?c)`, if the rule says just that `p` is transitive over one type."""
    body = rule.precondition
    if not (isinstance(body, Quantified) and body.is_or and len(body.variables) == 1):
        return None
    [(slot, objects)] = body.variables.items()
    parts = _operands(body.body, is_or=False)
    halves = {part.terms: part for part in parts if isinstance(part, Derived) and part.predicate == predicate}
    if len(parts) == 2 and rule.parameters == [objects] * 2 and halves.keys() == {(~0, ~slot), (~slot, ~1)}:
        return halves[~0, ~slot]
    return None


def _operands(formula: Formula, *, is_or: bool) -> list[Formula]:
    return formula.parts if isinstance(formula, Junction) and formula.is_or == is_or else [formula]


def _check_stratified(axioms: dict[int, list[Schema]], vocabulary: Vocabulary) -> None:
    """No predicate may depend on its own negation."""
    uses = {
        predicate: [
            (rule, leaf) for rule in rules for leaf in leaves(rule.precondition) if isinstance(leaf, Derived)
        ]
        for predicate, rules in axioms.items()
    }
    for predicate, literals in uses.items():
        seen: set[int] = set()
        for rule, literal in literals:
            pending = [] if literal.positive else [literal.predicate]
            while pending:
                vocabulary.monitor.poll()
                if (other := pending.pop()) == predicate:
                    negated = list(vocabulary.predicates)[literal.predicate]
                    which = "its own negation" if negated == rule.name else f"the negation of '{negated}'"
                    back = "" if negated == rule.name else f", which depends on '{rule.name}'"
                    raise error(
                        rule.node,
                        f"'{rule.name}' is derived from {which}{back}. Negation must be stratified.",
                    )
                if other not in seen:
                    seen.add(other)
                    pending += [leaf.predicate for _, leaf in uses[other]]
