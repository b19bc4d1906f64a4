"""Writes a determinisation as PDDL that stays within FF's limits, with short generated names.

FF takes only 1,000 operators, so ground operators are lifted again. Some of an action's arguments are
replaced by parameters, and the operators that then read alike become one schema. A static predicate lists
the schema's bindings, so it stands for exactly those operators.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ssplan.monitor import Monitor
from ssplan.plugins.expansions.ff._determinisation import (
    Condition,
    Determinisation,
    Junction,
    Operator,
    negation,
)
from ssplan.plugins.expansions.ff._planner import NoAnswer

_MOST_ARGUMENTS = 5
# For each predicate FF fills tables with an entry for every combination of objects.
_MOST_TABLE_ENTRIES = 100_000
# Without such tables it starts several times as fast, so a small task is written without arguments.
_MOST_LEFT_GROUND = 240
_MOST_LEFT_GROUND_FOR_METRIC_FF = 20  # It takes 50 predicates, and adds one for each that is negated.
_OBJECT = re.compile(r"\bo[0-9]+")
# FF refuses an empty :init and an empty type, so there is always this atom, and the object o0.
_TRUE = "(yes)"


class Writer:
    """A fact without an atom is written as the absence of its variable's other facts."""

    def __init__(self, determinisation: Determinisation, monitor: Monitor, *, few_predicates: bool) -> None:
        self._determinisation = determinisation
        names = {name for atom in determinisation.atoms for name in _words(atom or "")[1:]}
        self._objects = {name: f"o{number}" for number, name in enumerate(sorted(names), 1)}
        size = max(len(determinisation.operators), len(determinisation.atoms))
        is_small = size <= (_MOST_LEFT_GROUND_FOR_METRIC_FF if few_predicates else _MOST_LEFT_GROUND)
        self._arity = 0 if is_small else _MOST_ARGUMENTS
        while (len(names) + 1) ** self._arity > _MOST_TABLE_ENTRIES:
            self._arity -= 1
        self._predicates: dict[tuple[tuple[str, ...], int], str] = {}
        self._atoms = [atom and self._atom(atom) for atom in determinisation.atoms]

        shapes: dict[tuple[str, int], dict[tuple[str, ...], Operator]] = defaultdict(dict)
        for operator in determinisation.operators:
            monitor.poll()
            body, binding = self._lift(operator)
            shapes[body, len(binding)][binding] = operator
        self._steps: dict[str, Operator] = {}
        self._declarations = [_TRUE, *(_call(p, _parameters(n)) for (_, n), p in self._predicates.items())]
        self._static_atoms = [_TRUE]
        self._schemas = [self._schema(n, body, rows) for n, ((body, _), rows) in enumerate(shapes.items())]

    def domain(self) -> str:
        return (
            f"(define (domain d) (:requirements :adl)\n(:constants o0 {' '.join(self._objects.values())})\n"
            f"(:predicates {' '.join(self._declarations)})\n{''.join(self._schemas)})\n"
        )

    def problem(self, state: list[int]) -> str:
        atoms = [*self._static_atoms, *filter(None, (self._atoms[fact] for fact in state))]
        goal = _call("and", [_TRUE, *map(self._condition, self._determinisation.goal)])
        return f"(define (problem p) (:domain d)\n(:init {' '.join(atoms)})\n(:goal {goal}))\n"

    def operator(self, step: str) -> Operator:
        if step not in self._steps:
            raise NoAnswer(f"its plan has the unknown step {step[:80]!r}")
        return self._steps[step]

    def _atom(self, name: str) -> str:
        """Arguments that are too many for FF become part of the predicate."""
        words = _words(name)
        split = max(1, len(words) - self._arity)
        key = tuple(words[:split]), len(words) - split
        predicate = self._predicates.setdefault(key, f"p{len(self._predicates)}")
        return _call(predicate, [self._objects[word] for word in words[split:]])

    def _lift(self, operator: Operator) -> tuple[str, tuple[str, ...]]:
        """The operator's conditions and effects over parameters, and the objects that those stand for."""
        parts = [list(map(self._condition, operator.precondition)), list(self._effects(operator))]
        mentioned = set(_OBJECT.findall(str(parts)))
        arguments = dict.fromkeys(self._objects.get(word, "") for word in _words(operator.action_name)[1:])
        binding = tuple(name for name in arguments if name in mentioned)[: self._arity]
        parameters = dict(zip(binding, _parameters(len(binding)), strict=True))
        precondition, effect = (
            " ".join(sorted({_OBJECT.sub(lambda m: parameters.get(m[0], m[0]), text) for text in part}))
            for part in parts
        )
        return f"{precondition})\n :effect (and {effect})", binding

    def _schema(self, number: int, body: str, operators: dict[tuple[str, ...], Operator]) -> str:
        name, binding = f"a{number}", next(iter(operators))
        parameters, guard = _parameters(len(binding)), _TRUE
        if len(operators) == 1:  # Predicates are scarcer than operators.
            body = re.sub(r"\?x([0-9])", lambda match: binding[int(match[1])], body)
            operators, parameters = {(): operators[binding]}, []
        else:
            guard = _call(f"b{number}", parameters)
            self._declarations.append(guard)
            self._static_atoms += [_call(f"b{number}", row) for row in operators]
        self._steps |= {" ".join((name, *row)): operator for row, operator in operators.items()}
        return f"(:action {name} :parameters ({' '.join(parameters)})\n :precondition (and {guard} {body})\n"

    def _effects(self, operator: Operator) -> Iterator[str]:
        variables = self._determinisation.variables
        for conditions, fact, _ in operator.adds:
            known = (each for each in operator.precondition + conditions if isinstance(each, int))
            before = [each for each in known if each >= 0 and variables[each] == variables[fact]]
            ended = [self._atoms[other] for other in before or self._siblings(fact) if other != fact]
            literals = list(filter(None, [self._atoms[fact], *(atom and f"(not {atom})" for atom in ended)]))
            if not conditions:
                yield from literals
            elif literals:
                condition = _call("and", map(self._condition, conditions))
                yield f"(when {condition} {_call('and', literals)})"

    def _condition(self, condition: Condition) -> str:
        if isinstance(condition, Junction):
            parts = list(map(self._condition, condition.parts))
            if len(parts) == 1:
                return parts[0]
            if condition.is_or:
                return _call("or", parts) if parts else f"(not {_TRUE})"
            return _call("and", parts or [_TRUE])
        fact = max(condition, ~condition)
        if atom := self._atoms[fact]:
            return atom if condition >= 0 else f"(not {atom})"
        another = Junction(True, self._siblings(fact))
        return self._condition(another if condition < 0 else negation(another))

    def _siblings(self, fact: int) -> tuple[int, ...]:
        starts, variable = self._determinisation.starts, self._determinisation.variables[fact]
        return tuple(other for other in range(starts[variable], starts[variable + 1]) if other != fact)


def _words(name: str) -> list[str]:
    return name.strip("()").split()


def _parameters(count: int) -> list[str]:
    return [f"?x{index}" for index in range(count)]


def _call(head: str, arguments: Iterable[str]) -> str:
    return f"({' '.join([head, *arguments])})"
