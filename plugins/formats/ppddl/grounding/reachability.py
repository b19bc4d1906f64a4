"""Finds the atoms and action bindings that the relaxed all-outcomes determinisation reaches.

tarski turns a first-order task into a logic program (Helmert, AIJ 2009, section 6), which clingo solves.
That task has mangled names and flat effects, and its conditions keep only their positive part, so the
result is a superset. Instantiation checks every condition again.

Each factor of a schema is an action of its own for tarski, so clingo never lists the million ways to pick
four out of thirty objects.
"""

import math
from collections import Counter
from collections.abc import Iterable
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from typing import Any

import tarski
from tarski import fstrips
from tarski.syntax import CompoundFormula, Connective, Tautology

from ssplan.monitor import Monitor
from ssplan.plugins.formats.ppddl._limits import Limits
from ssplan.plugins.formats.ppddl.grounding.bindings import (
    Bindings,
    Relaxed,
    adds_in,
    factorise,
    relax,
    slots_in,
)
from ssplan.plugins.formats.ppddl.grounding.datalog import PROJECTION, derive
from ssplan.plugins.formats.ppddl.parsing.lifted_task import (
    Atom,
    Formula,
    Junction,
    LiftedTask,
    Literal,
    Objects,
    Quantified,
    Schema,
    Variables,
)
from ssplan.plugins.formats.ppddl.parsing.syntax import error

_WORK_PER_RULE = 20


def _tarski_asp() -> Any:
    """`tarski.reachability.asp` without its package, which would slow every start with unused imports."""
    spec = PathFinder.find_spec("tarski.reachability.asp", [f"{tarski.__path__[0]}/reachability"])
    assert spec is not None and spec.loader is not None
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


_asp = _tarski_asp()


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
        factors = factorise(list(parameters), relax(schema.precondition, with_exists))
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
        for literal, conditions, quantified in adds_in(schema.effect, [], {}):
            used = slots_in([literal, *conditions])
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
            for literal, _, _ in adds_in(draw, [], {})
        }
        for predicate, *arguments in atoms:
            self._monitor.poll()
            if predicate in self._lifted.fluents or predicate in self.arities:
                self.arities[predicate] = len(arguments)
                lines.append(f"atom_p{predicate}({','.join(map(str, arguments))}).")
        self.work += len(lines)
        return "\n".join(lines)

    def _count_work(self, ranges: Variables, conditions: list[Relaxed]) -> None:
        """Bounds a rule's bindings: a static atom binds its variables in as many ways as it has rows."""
        unbound, bindings = dict(ranges), 1
        for condition in conditions:
            if not isinstance(condition, Literal):
                # The rules for a compound condition range over all objects.
                self.work += max(1, len(self._lifted.objects)) ** len(slots_in([condition]))
            elif condition.predicate not in self._lifted.fluents:
                free = math.prod(len(unbound.pop(slot)) for slot in slots_in([condition]) if slot in unbound)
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
        name, free = f"e{len(self._problem.actions)}", sorted(slots_in([exists]))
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
