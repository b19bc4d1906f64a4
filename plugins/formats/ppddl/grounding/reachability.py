"""Finds the atoms and action bindings that the relaxed all-outcomes determinisation reaches.

tarski turns a first-order task into a logic program (Helmert, AIJ 2009, section 6), which clingo solves.
That task has mangled names and flat effects, and its conditions keep only their positive part, so the
result is a superset. Instantiation checks every condition again.

Parameters that no precondition links are independent. Each linked set, a *factor*, is an action of its own
for tarski, and the bindings of a schema are the product of those of its factors. So clingo never lists
the million ways to pick four out of thirty objects.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from typing import Any

import attrs
import numpy as np
import tarski
from tarski import fstrips
from tarski.syntax import CompoundFormula, Connective, Tautology

from ssplan.monitor import Monitor
from ssplan.plugins.formats.ppddl._limits import Limits
from ssplan.plugins.formats.ppddl.grounding.datalog import PROJECTION, derive
from ssplan.plugins.formats.ppddl.parsing.lifted_task import (
    Atom,
    Formula,
    Junction,
    LiftedTask,
    Literal,
    Objects,
    Probabilistic,
    Quantified,
    Schema,
    Variables,
    When,
)
from ssplan.plugins.formats.ppddl.parsing.syntax import error
from ssplan.task import Ints

_WORK_PER_RULE = 20

_Relaxed = Literal | Junction | Quantified
"""A positive atom, or a junction or `exists` of such."""


def _tarski_asp() -> Any:
    """`tarski.reachability.asp` without its package, which would slow every start with unused imports."""
    spec = PathFinder.find_spec("tarski.reachability.asp", [f"{tarski.__path__[0]}/reachability"])
    assert spec is not None and spec.loader is not None
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


_asp = _tarski_asp()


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


def reachable(lifted: LiftedTask, limits: Limits, monitor: Monitor) -> tuple[list[Atom], list[Bindings]]:
    """The sorted fluent atoms, and each schema's bindings."""
    writer = _RuleWriter(lifted, monitor)
    factors = [writer.add_schema(schema, limits) for schema in lifted.schemas]
    text = writer.text()
    fluents = {predicate: f"atom_p{predicate}" for predicate in sorted(lifted.fluents)}
    arities = {name: writer.arities.get(predicate, 0) for predicate, name in fluents.items()}
    arities |= {name: len(slots) for parts in factors for name, slots in parts}
    relations = derive(text, arities, writer.work, limits, monitor)

    bindings, total = [], 0
    for schema, parts in zip(lifted.schemas, factors, strict=True):
        bindings.append(Bindings(schema, [(slots, relations[name]) for name, slots in parts]))
        total += bindings[-1].count
        if total > limits.max_actions:
            subject = f"with '{schema.name}' the task has"
            raise error(schema.node, limits.refusal("max_actions", subject, "ground actions"))
    atoms: list[Atom] = []
    for predicate, name in fluents.items():
        for row in relations[name]:
            monitor.poll()
            atoms.append((predicate, *row.tolist()))
    return atoms, bindings


class _Rules(_asp.LogicProgram):  # type: ignore[misc, name-defined]
    """Lets a limit interrupt tarski."""

    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self._monitor = monitor

    def rule(self, head: Any, body: Any = None) -> None:
        self._monitor.poll()
        super().rule(head, body)


class _RuleWriter:
    """Builds tarski's task. Objects are numbers of one sort, and types are unary predicates."""

    def __init__(self, lifted: LiftedTask, monitor: Monitor) -> None:
        self._lifted, self._monitor = lifted, monitor
        self._language = fstrips.language(theories=[])
        self._problem = fstrips.create_fstrips_problem(self._language)
        self._problem.goal = Tautology()
        self._predicates: dict[str, Any] = {}
        self._terms: dict[int, Any] = {}
        self._types: dict[Objects, str] = {}
        self._static_sizes = Counter(
            atom[0] for atom in lifted.certain_atoms if atom[0] not in lifted.fluents
        )
        self._term(0)  # tarski skips an action if it knows no object.
        self.arities: dict[int, int] = {}
        self.work = 0
        """An upper bound on the number of ground rules, with a charge for reading each rule."""

    def add_schema(self, schema: Schema, limits: Limits) -> list[tuple[str, list[int]]]:
        """Returns the relation and the slots of each factor."""
        parameters = dict(enumerate(schema.parameters))
        # An `exists` costs rules of its own, so it narrows the bindings only where they could be too many.
        with_exists = math.prod(map(len, schema.parameters)) > limits.max_actions
        factors = _factorise(list(parameters), _relax(schema.precondition, with_exists))
        prefix = f"s{len(self._problem.actions)}"
        projections: list[dict[tuple[int, ...], Any]] = [{} for _ in factors]

        def projection(factor: int, slots: Iterable[int]) -> Any:
            """An atom that holds of some of a factor's parameters if the rest can be bound."""
            key, known = tuple(slots), projections[factor]
            if key not in known:
                known[key] = self._atom(
                    f"x{len(known)}{PROJECTION}{prefix}f{factor}", [~slot for slot in key]
                )
            return known[key]

        effects = []
        for literal, conditions, quantified in _adds(schema.effect, [], {}):
            used = _slots([literal, *conditions])
            ranges = {slot: objects for slot, objects in (parameters | quantified).items() if slot in used}
            body = [self._formula(condition) for condition in conditions]
            body += [self._typed(slot, objects) for slot, objects in quantified.items() if slot in used]
            for factor, (slots, _) in enumerate(factors):
                if shared := [slot for slot in slots if slot in used]:
                    body.append(projection(factor, shared))
            effects.append(fstrips.AddEffect(self._formula(literal), _conjunction(body)))
            self._count_work(ranges, conditions)
        applicable = [projection(factor, ()) for factor in range(len(factors))]
        self._problem.action(prefix, [], _conjunction(applicable), effects)

        for factor, (slots, conditions) in enumerate(factors):
            body = [self._formula(condition) for condition in conditions]
            body += [self._typed(slot, parameters[slot]) for slot in slots]
            adds = [fstrips.AddEffect(atom) for atom in projections[factor].values()]
            variables = [self._term(~slot) for slot in slots]
            self._problem.action(f"{prefix}f{factor}", variables, _conjunction(body), adds)
            self._count_work({slot: parameters[slot] for slot in slots}, conditions)
        return [(f"action_{prefix}f{factor}", slots) for factor, (slots, _) in enumerate(factors)]

    def text(self) -> str:
        rules = _Rules(self._monitor)
        _asp.ReachabilityLPCompiler(self._problem, rules).create()
        self.work += _WORK_PER_RULE * len(rules.rules)
        # The facts are plain data, and far quicker to write than to build as tarski's objects.
        lines = [*rules.rules, f"type_object(0..{len(self._lifted.objects) - 1})."]
        for objects, name in self._types.items():
            lines += [f"atom_{name}({number})." for number in objects]
        atoms = self._lifted.certain_atoms | {
            (literal.predicate, *literal.terms)
            for draw in self._lifted.initial_draws
            for literal, _, _ in _adds(draw, [], {})
        }
        for predicate, *arguments in atoms:
            self._monitor.poll()
            if predicate in self._lifted.fluents or predicate in self.arities:
                self.arities[predicate] = len(arguments)
                lines.append(f"atom_p{predicate}({','.join(map(str, arguments))}).")
        self.work += len(lines)
        return "\n".join(lines)

    def _count_work(self, ranges: Variables, conditions: list[_Relaxed]) -> None:
        """Bounds a rule's bindings: a static atom binds its variables in as many ways as it has rows."""
        unbound, bindings = dict(ranges), 1
        for condition in conditions:
            if not isinstance(condition, Literal):
                # The rules for a compound condition range over all objects.
                self.work += max(1, len(self._lifted.objects)) ** len(_slots([condition]))
            elif condition.predicate not in self._lifted.fluents:
                free = math.prod(len(unbound.pop(slot)) for slot in _slots([condition]) if slot in unbound)
                bindings *= min(free, self._static_sizes[condition.predicate])
        self.work += bindings * math.prod(map(len, unbound.values()))

    def _formula(self, formula: Formula) -> Any:
        if isinstance(formula, Literal):
            self.arities[formula.predicate] = len(formula.terms)
            return self._atom(f"p{formula.predicate}", formula.terms)
        if isinstance(formula, Quantified):
            return self._projection(formula)
        assert isinstance(formula, Junction)
        parts = [self._formula(part) for part in formula.parts]
        return CompoundFormula(Connective.Or, parts) if formula.is_or else _conjunction(parts)

    def _projection(self, exists: Quantified) -> Any:
        """An atom over the free variables. tarski's own rule for `exists` would leave those out."""
        body = [
            self._formula(exists.body),
            *(self._typed(*variable) for variable in exists.variables.items()),
        ]
        name, free = f"e{len(self._problem.actions)}", sorted(_slots([exists]))
        atom = self._atom(name, [~slot for slot in free])
        variables = [self._term(~slot) for slot in (*free, *exists.variables)]
        self._problem.action(name, variables, _conjunction(body), [fstrips.AddEffect(atom)])
        self.work += len(self._lifted.objects) ** len(variables)
        return atom

    def _typed(self, slot: int, objects: Objects) -> Any:
        return self._atom(self._types.setdefault(objects, f"t{len(self._types)}"), [~slot])

    def _atom(self, name: str, terms: Iterable[int]) -> Any:
        self._monitor.poll()
        arguments = [self._term(term) for term in terms]
        if name not in self._predicates:
            self._predicates[name] = self._language.predicate(name, *[self._language.Object] * len(arguments))
        return self._predicates[name](*arguments)

    def _term(self, term: int) -> Any:
        if term not in self._terms:
            language = self._language
            create, name = (language.variable, f"v{~term}") if term < 0 else (language.constant, str(term))
            self._terms[term] = create(name, language.Object)
        return self._terms[term]


def _conjunction(parts: list[Any]) -> Any:
    if len(parts) > 1:
        return CompoundFormula(Connective.And, parts)
    return parts[0] if parts else Tautology()


def _relax(condition: Formula, with_exists: bool = False) -> list[_Relaxed]:
    """Conjuncts that the condition implies, made of positive atoms."""
    if isinstance(condition, Literal) and condition.positive:
        return [condition]
    if with_exists and isinstance(condition, Quantified) and condition.is_or:
        body = _relax(condition.body, with_exists)
        return [attrs.evolve(condition, body=Junction(False, [*body]))] if body else []
    if not isinstance(condition, Junction):
        return []
    parts = [_relax(part, with_exists) for part in condition.parts]
    if not condition.is_or or len(parts) == 1:
        return [conjunct for part in parts for conjunct in part]
    return [Junction(True, [Junction(False, [*part]) for part in parts])] if parts and all(parts) else []


def _slots(formulas: Iterable[Formula]) -> set[int]:
    slots: set[int] = set()
    for formula in formulas:
        if isinstance(formula, Literal):
            slots.update(~term for term in formula.terms if term < 0)
        elif isinstance(formula, Junction):
            slots |= _slots(formula.parts)
        elif isinstance(formula, Quantified):
            slots |= _slots([formula.body]) - formula.variables.keys()
    return slots


def _factorise(slots: list[int], conjuncts: list[_Relaxed]) -> list[tuple[list[int], list[_Relaxed]]]:
    """Splits the slots, and the conjuncts with them, into sets that share no conjunct."""
    linked = {slot: {slot} for slot in slots}
    for conjunct in conjuncts:
        merged = set().union(*(linked[slot] for slot in _slots([conjunct])))
        linked.update(dict.fromkeys(merged, merged))
    factors: dict[int, tuple[list[int], list[_Relaxed]]] = {} if slots else {0: ([], [])}
    for slot in slots:
        factors.setdefault(min(linked[slot]), ([], []))[0].append(slot)
    for conjunct in conjuncts:
        used = _slots([conjunct])
        factors[min(linked[min(used)]) if used else 0][1].append(conjunct)
    return list(factors.values())


def _adds(
    effect: Formula, conditions: list[_Relaxed], quantified: Variables
) -> Iterator[tuple[Literal, list[_Relaxed], Variables]]:
    """Each atom that some outcome adds, with the conditions and quantified variables above it."""
    if isinstance(effect, Literal) and effect.positive:
        yield effect, conditions, quantified
    elif isinstance(effect, Junction):
        for part in effect.parts:
            yield from _adds(part, conditions, quantified)
    elif isinstance(effect, Probabilistic):
        for _, branch in effect.branches:
            yield from _adds(branch, conditions, quantified)
    elif isinstance(effect, When):
        yield from _adds(effect.effect, conditions + _relax(effect.condition), quantified)
    elif isinstance(effect, Quantified):
        yield from _adds(effect.body, conditions, quantified | effect.variables)
