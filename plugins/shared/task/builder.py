"""Builds a ground task from named atoms, so that a format of your own gets every heuristic.

    builder = TaskBuilder("commute")
    builder.variable("at home", "at work")
    builder.atom("wet")
    builder.action("walk", "at home", [Probabilistic((0.9, "at work")), "wet"], cost=2)
    builder.initial_state("at home")
    task = builder.build(goal="at work")

A *condition* is an atom, `Not(condition)`, `Or(condition, ...)`, or a list, which needs all its items.
An *effect* is an atom, `Not(atom)`, `When`, `Probabilistic`, `Cost`, `Use`, or a list, all of which
happens. They nest in any order, and mean what they mean in PPDDL. Names are spelt as in policy files,
so that `At  home` is `(at home)`.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from numbers import Real
from typing import NamedTuple, TypeAlias

import attrs
import numpy as np

from ssplan.errors import InputError, suggestion
from ssplan.plugins.shared.task.assembler import Assembler
from ssplan.task import GroundTask

__all__ = ["Cost", "Not", "Or", "Probabilistic", "TaskBuilder", "Use", "When"]

# A sum of probabilities that is this near to 1 is 1.
_SUM_TOLERANCE = 1e-14


@attrs.frozen
class Not:
    """As a condition, the opposite. As an effect, makes an atom false, unless another part makes it true."""

    operand: "Condition"


class Or:
    """Holds if one of the conditions does."""

    def __init__(self, *conditions: "Condition") -> None:
        self.conditions = conditions


@attrs.frozen
class When:
    """The effect happens if the condition holds in the state before the action."""

    condition: "Condition"
    effect: "Effect"


class Probabilistic:
    """An independent draw of one of the `(probability, effect)` pairs, or of nothing with what they leave."""

    def __init__(self, *branches: tuple[float, "Effect"]) -> None:
        self.branches = branches


@attrs.frozen
class Cost:
    """Adds to the action's cost where this effect happens. An action costs the expectation."""

    amount: float


@attrs.frozen
class Use:
    """Takes an amount of a named resource where this effect happens. A budget can limit the total."""

    resource: str
    amount: float


Condition: TypeAlias = str | Not | Or | Sequence["Condition"]
Effect: TypeAlias = str | Not | When | Probabilistic | Cost | Use | Sequence["Effect"]

# What the assembler takes: `fact`, `~fact`, or whether it is a disjunction and its operands.
_Formula: TypeAlias = int | tuple[bool, list["_Formula"]]


class _Tree(NamedTuple):
    """An effect as the assembler takes it. A draw is a condition, and branches with their probabilities."""

    adds: list[int]
    deletes: list[int]
    costs: list[float]
    uses: list[int]
    draws: list[tuple[_Formula, list[tuple[float, "_Tree"]]]]


_Adds: TypeAlias = dict[int, list[tuple[int, list[_Formula]]]]
"""By variable: each fact that may be added, with the conditions above it."""


class TaskBuilder:
    """Declare an atom before you use it. A faulty call raises an `InputError` that says where and why."""

    def __init__(self, name: str = "task") -> None:
        self._name = name
        self._atoms: list[str | None] = []
        self._facts: dict[str, int] = {}
        self._fact_variables: list[int] = []
        self._starts = [0]
        self._actions: dict[str, tuple[_Formula, _Tree]] = {}
        self._resources: dict[str, int] = {}
        self._uses: dict[tuple[int, float], int] = {}
        self._initial: list[tuple[dict[int, int], float]] = []

    def variable(self, *atoms: str, optional: bool = False) -> None:
        """Declares atoms of which exactly one holds in every state, or with `optional` at most one.

        An effect that makes one true makes the others false. Heuristics are stronger for knowing this.
        """
        names = list(map(_spelt, atoms))
        if not names:
            raise InputError("a variable needs at least one atom")
        if len(set(names)) < len(names) or not self._facts.keys().isdisjoint(names):
            twice = next(name for name in names if name in self._facts or names.count(name) > 1)
            raise InputError(f"the atom {twice} is declared twice")
        self._atoms += [None] * optional
        self._facts.update((name, fact) for fact, name in enumerate(names, len(self._atoms)))
        self._atoms += names
        self._fact_variables += [len(self._starts) - 1] * (len(names) + optional)
        self._starts.append(len(self._atoms))

    def atom(self, name: str) -> None:
        """Declares an atom that is true or false by itself."""
        self.variable(name, optional=True)

    def action(self, name: str, precondition: Condition, effect: Effect, cost: float = 1.0) -> None:
        """Adds an action. No outcome may make two atoms of one variable true."""
        name = _spelt(name)
        with _place(f"the action {name}"):
            if name in self._actions:
                raise InputError("there already is one of this name")
            formula, tree = self._formula(precondition), self._tree([Cost(cost), effect])
            self._simplify_deletes(tree, self._checked_adds(tree, [formula]))
        self._actions[name] = formula, tree

    def initial_state(self, *atoms: str, probability: float = 1.0) -> None:
        """Adds an initial state, by its true atoms. The probabilities of all must sum to 1."""
        state: dict[int, int] = {}
        with _place("an initial state"):
            for fact in map(self._fact, atoms):
                other = state.setdefault(self._fact_variables[fact], fact)
                if other != fact:
                    raise InputError(f"{self._atoms[other]} and {self._atoms[fact]} are of one variable")
            self._initial.append((state, _amount(probability, "a probability")))

    def build(self, goal: Condition) -> GroundTask:
        """The task, which a format returns and `ssplan.solve` takes."""
        assembler = Assembler(np.array(self._fact_variables, np.int32))
        with _place("the goal"):
            assembler.set_goal(self._formula(goal))
        for number, (precondition, tree) in enumerate(self._actions.values()):
            assembler.add_action(number, precondition, tree)
        origins, arrays = assembler.arrays()
        names, initial = list(self._actions), self._initial_distribution()
        return GroundTask(
            name=self._name,
            variable_starts=self._starts,
            atoms=list(self._atoms),
            initial_states=list(initial),
            initial_probabilities=list(initial.values()),
            action_names=[names[origin] for origin in origins],
            cost_convention="total-cost",
            resource_names=tuple(self._resources),
            use_resources=[resource for resource, _ in self._uses],
            use_amounts=[amount for _, amount in self._uses],
            **arrays,
        )

    def _initial_distribution(self) -> dict[tuple[int, ...], float]:
        total = math.fsum(probability for _, probability in self._initial)
        if abs(total - 1) > _SUM_TOLERANCE:
            raise InputError(f"the probabilities of the initial states sum to {total:.15g}, not 1")
        distribution: dict[tuple[int, ...], float] = defaultdict(float)
        for state, probability in self._initial:
            for variable, default in enumerate(self._starts[:-1]):
                if variable not in state and self._atoms[default] is not None:
                    raise InputError(
                        f"an initial state has no atom of the variable of {self._atoms[default]}"
                    )
            if probability:
                facts = tuple(state.get(variable, first) for variable, first in enumerate(self._starts[:-1]))
                distribution[facts] += probability / total
        return distribution

    def _fact(self, atom: object) -> int:
        name = _spelt(atom)
        if name not in self._facts:
            raise InputError(f"the atom {name} is not declared.{suggestion(name, self._facts)}")
        return self._facts[name]

    def _domain(self, fact: int) -> range:
        variable = self._fact_variables[fact]
        return range(self._starts[variable], self._starts[variable + 1])

    def _formula(self, condition: Condition, positive: bool = True) -> _Formula:
        if isinstance(condition, Not):
            return self._formula(condition.operand, not positive)
        if isinstance(condition, Or):
            return positive, [self._formula(part, positive) for part in condition.conditions]
        if isinstance(condition, list | tuple):
            return not positive, [self._formula(part, positive) for part in condition]
        fact = self._fact(condition)
        if positive:
            return fact
        # Heuristics make more of a required fact than of a formula.
        domain = self._domain(fact)
        return sum(domain) - fact if len(domain) == 2 else ~fact

    def _tree(self, effect: Effect, tree: _Tree | None = None) -> _Tree:
        tree = tree or _Tree([], [], [], [], [])
        if isinstance(effect, list | tuple):
            for part in effect:
                self._tree(part, tree)
        elif isinstance(effect, When):
            tree.draws.append((self._formula(effect.condition), [(1.0, self._tree(effect.effect))]))
        elif isinstance(effect, Probabilistic):
            tree.draws.append(((False, []), self._branches(effect)))
        elif isinstance(effect, Cost):
            tree.costs.append(_amount(effect.amount, "a cost"))
        elif isinstance(effect, Use):
            resource = self._resources.setdefault(_spelt(effect.resource)[1:-1], len(self._resources))
            if amount := _amount(effect.amount, "the amount of a resource"):
                tree.uses.append(self._uses.setdefault((resource, amount), len(self._uses)))
        elif isinstance(effect, Not):
            fact = self._fact(effect.operand)
            if self._atoms[self._domain(fact).start] is not None:
                raise InputError(
                    f"the variable of {self._atoms[fact]} is not optional; make another atom true"
                )
            tree.deletes.append(fact)
        else:
            tree.adds.append(self._fact(effect))
        return tree

    def _branches(self, draw: Probabilistic) -> list[tuple[float, _Tree]]:
        if not all(isinstance(branch, list | tuple) and len(branch) == 2 for branch in draw.branches):
            raise InputError("Probabilistic takes pairs of a probability and an effect")
        branches = [
            (_amount(chance, "a probability"), self._tree(effect)) for chance, effect in draw.branches
        ]
        total = math.fsum(chance for chance, _ in branches)
        if total > 1 + _SUM_TOLERANCE:
            raise InputError(f"the probabilities sum to {total:.15g}, which is more than 1")
        if total < 1 - _SUM_TOLERANCE:
            branches, total = [*branches, (1 - total, self._tree([]))], 1.0
        return [(chance / total, tree) for chance, tree in branches if chance]

    def _checked_adds(self, tree: _Tree, above: list[_Formula]) -> _Adds:
        """Refuses two facts of a variable that one outcome can add. A draw's branches exclude each other."""
        found: _Adds = defaultdict(list)
        parts: list[_Adds] = [{self._fact_variables[fact]: [(fact, above)]} for fact in tree.adds]
        for condition, branches in tree.draws:
            parts.append(defaultdict(list))
            for _, branch in branches:
                for variable, adds in self._checked_adds(branch, [*above, condition]).items():
                    parts[-1][variable] += adds
        for part in parts:
            for variable, adds in part.items():
                for (first, its_conditions), (second, conditions) in product(found[variable], adds):
                    if first != second and self._can_hold([*its_conditions, *conditions], {}):
                        both = f"{self._atoms[first]} and {self._atoms[second]}"
                        raise InputError(f"one outcome can make both {both} true, which are of one variable")
                found[variable] += adds
        return found

    def _can_hold(self, pending: list[_Formula], known: dict[range, frozenset[int]]) -> bool:
        """Whether a state satisfies all these formulas, and has one of the `known` facts of each variable."""
        disjunctions = []
        while pending:
            formula = pending.pop()
            if isinstance(formula, int):
                domain = self._domain(max(formula, ~formula))
                if formula >= 0:
                    known[domain] = known.get(domain, frozenset([formula])) & {formula}
                else:
                    known[domain] = known.get(domain, frozenset(domain)) - {~formula}
                if not known[domain]:
                    return False
            elif formula[0]:
                disjunctions.append(formula)
            else:
                pending += formula[1]
        if not disjunctions:
            return True
        return any(self._can_hold([*disjunctions[1:], part], dict(known)) for part in disjunctions[0][1])

    def _simplify_deletes(self, tree: _Tree, adds: _Adds) -> None:
        """A delete of a binary variable that no add can undo just sets it, which heuristics see better."""
        for fact in set(tree.deletes):
            if len(self._domain(fact)) == 2 and self._fact_variables[fact] not in adds:
                tree.deletes[:] = [other for other in tree.deletes if other != fact]
                tree.adds.append(fact - 1)
        for _, branches in tree.draws:
            for _, branch in branches:
                self._simplify_deletes(branch, adds)


@contextmanager
def _place(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _spelt(name: object) -> str:
    words = name.lower().replace("(", " ").replace(")", " ").split() if isinstance(name, str) else []
    if not words:
        raise InputError(f"expected a name, but found {name!r}")
    return f"({' '.join(words)})"


def _amount(number: object, what: str) -> float:
    if not (isinstance(number, Real) and 0 <= float(number) < math.inf):
        raise InputError(f"{what} must be a finite number that is not negative, but is {number!r}")
    return float(number)
