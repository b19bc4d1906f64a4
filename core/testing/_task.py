"""A small propositional task, its PPDDL text, and its meaning.

Conditions and effects are nested tuples that mirror PPDDL. An atom is a string, and the rest are
`("not", atom)`, `("and", *parts)`, `("or", *conditions)`, `("when", condition, effect)`, `("pay", cost)` and
`("probabilistic", p, effect, p, effect, ...)`.
"""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import attrs

Tree = Any
State = frozenset[str]
# Each state's actions by name, with cost and outcomes; None for a goal.
Graph = dict[State, dict[str, tuple[Fraction, dict[State, Fraction]]] | None]


class Action(NamedTuple):
    name: str
    precondition: Tree
    effect: Tree


class _Change(NamedTuple):
    probability: Fraction = Fraction(1)
    cost: Fraction = Fraction(0)
    adds: State = frozenset()
    deletes: State = frozenset()


@attrs.frozen(slots=False)
class Task:
    init: Tree
    """An effect on the empty state."""
    goal: Tree
    actions: tuple[Action, ...]
    penalty: int = 500
    """A cost of giving up that suits the task."""

    @property
    def text(self) -> str:
        """Domain and problem in PPDDL, to be read with `costs="total-cost"`."""
        trees = [self.init, self.goal, *(tree for action in self.actions for tree in action[1:])]
        atoms = sorted({atom for tree in trees for atom in _atoms(tree)})
        return "\n".join(
            [
                "(define (domain generated)",
                f"  (:predicates {' '.join(atoms)}) (:functions (total-cost))",
                *(
                    f"  (:action {name} :precondition {_text(precondition)}\n    :effect {_text(effect)})"
                    for name, precondition, effect in self.actions
                ),
                ")\n(define (problem generated) (:domain generated)",
                f"  (:init {' '.join(map(_text, self.init[1:]))}) (:goal {_text(self.goal)})",
                "  (:metric minimize (total-cost)))\n",
            ]
        )

    @cached_property
    def initial(self) -> dict[State, Fraction]:
        """The initial distribution. A state is the set of its true atoms."""
        return _apply(self.init, frozenset())[1]

    @cached_property
    def graph(self) -> Graph:
        """Every reachable state, with its actions; None for a goal."""
        graph: Graph = {}
        pending = list(self.initial)
        for state in pending:
            if state not in graph and _holds(self.goal, state):
                graph[state] = None
            elif state not in graph:
                graph[state] = applicable = {
                    f"({name})": _apply(effect, state)
                    for name, precondition, effect in self.actions
                    if _holds(precondition, state)
                }
                pending += [successor for _, outcomes in applicable.values() for successor in outcomes]
        return graph


def _atoms(tree: Tree) -> Iterator[str]:
    if isinstance(tree, str):
        yield tree
    elif isinstance(tree, tuple):
        for part in tree[1:]:
            yield from _atoms(part)


def _text(tree: Tree) -> str:
    if not isinstance(tree, tuple):
        return str(tree)
    if tree[0] == "pay":
        return f"(increase (total-cost) {float(tree[1]):.10g})"
    return f"({' '.join([tree[0], *map(_text, tree[1:])])})"


def _holds(condition: Tree, state: State) -> bool:
    if isinstance(condition, str):
        return condition in state
    truths = [_holds(part, state) for part in condition[1:]]
    return {"and": all(truths), "or": any(truths), "not": not all(truths)}[condition[0]]


def _apply(effect: Tree, state: State) -> tuple[Fraction, dict[State, Fraction]]:
    cost, outcomes = Fraction(0), defaultdict[State, Fraction](Fraction)
    for change in _changes(effect, state):
        if change.probability:
            cost += change.probability * change.cost
            outcomes[state - change.deletes | change.adds] += change.probability
    return cost, dict(outcomes)


def _changes(effect: Tree, state: State) -> list[_Change]:
    match effect:
        case str():
            return [_Change(adds=frozenset([effect]))]
        case ("not", atom):
            return [_Change(deletes=frozenset([atom]))]
        case ("pay", cost):
            return [_Change(cost=Fraction(cost))]
        case ("when", condition, inner):
            return _changes(inner, state) if _holds(condition, state) else [_Change()]
        case ("probabilistic", *parts):
            return [_Change(Fraction(1 - sum(parts[::2])))] + [
                change._replace(probability=probability * change.probability)
                for probability, inner in zip(parts[::2], parts[1::2], strict=True)
                for change in _changes(inner, state)
            ]
    changes = [_Change()]
    for part in effect[1:]:
        changes = [
            _Change(a.probability * b.probability, a.cost + b.cost, a.adds | b.adds, a.deletes | b.deletes)
            for b in _changes(part, state)
            for a in changes
        ]
    return changes
