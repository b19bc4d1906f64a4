"""Reads the rules of derived predicates (PDDL 2.2)."""

from ssplan.plugins.formats.ppddl.parsing.formulas import FormulaReader, application
from ssplan.plugins.formats.ppddl.parsing.lifted_task import Derived, Junction, Schema, leaves
from ssplan.plugins.formats.ppddl.parsing.syntax import Group, error, operands
from ssplan.plugins.formats.ppddl.parsing.vocabulary import Vocabulary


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
    return axioms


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
