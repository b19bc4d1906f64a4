"""Rearranges effect trees so that each outcome assigns a number at most once.

Several increases of one number add up, wherever they stand in an effect, but a finite-domain variable can
only be given a fact. So the changes of a number are *gathered*. Those under `when` become one assignment for
each total that they can come to. Independent draws that change the same number are nested, one inside each
branch of the other, and hand their changes down. Conditions that require different facts of one variable
exclude each other, and are never combined.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import product
from typing import Final, NamedTuple, TypeVar

import attrs

from ssplan.plugins.formats.ppddl.grounding.placeholders import Change, Charge
from ssplan.plugins.formats.ppddl.parsing.arithmetic import Quantity, Reading, combine, fold
from ssplan.plugins.formats.ppddl.parsing.lifted_task import Atom
from ssplan.plugins.formats.ppddl.restating.circuit import ALWAYS, NEVER, Circuit
from ssplan.plugins.formats.ppddl.restating.conditions import Conditions
from ssplan.plugins.formats.ppddl.restating.work import Work
from ssplan.task import Effects

CLASH: Final = "!"
"""The operator of a `Change` that stands for two changes whose order would matter."""

_DEEPEST_NESTING = 40
_NEUTRAL = {"+": 0, "*": 1}


@attrs.define(eq=False, repr=False)
class Step:
    """An effect. It may be part of several others."""

    adds: list[int] = attrs.field(factory=list)
    deletes: list[int] = attrs.field(factory=list)
    cost: float = 0.0
    numeric: list[Change | Charge] = attrs.field(factory=list)
    """Every change is an assignment or a clash."""
    draws: list[tuple[int, list[tuple[float, "Step"]]]] = attrs.field(factory=list)
    """A term of the circuit, and branches."""

    def when(self, guard: int, step: "Step") -> None:
        if guard != NEVER:
            self.draws.append((guard, [(1.0, step)]))


class _Pending(NamedTuple):
    """A change that is still to be placed, or the number of a draw that has some."""

    guard: int
    part: Change | int


_Item = TypeVar("_Item")


class Steps:
    def __init__(
        self,
        effects: Effects,
        uses: list[Change | Charge],
        conditions: Conditions,
        circuit: Circuit,
        work: Work,
    ) -> None:
        self._effects, self._uses, self._conditions = effects, uses, conditions
        self._circuit, self._work = circuit, work
        self._splits: dict[int, tuple[Step, list[_Pending]]] = {}
        self._changed: dict[int, frozenset[Atom]] = {}
        self._placed: dict[tuple[_Pending, ...], Step] = {}
        self._roots: dict[int, Step] = {}
        self._numeric: dict[Step, dict[Change | Charge, int]] = {}
        self._sizes: dict[Step, int] = {}

    def step(self, effect: int) -> Step:
        if effect not in self._roots:
            self._roots[effect] = self._joined(*self._split(effect), 0)
            if self._size(self._roots[effect]) > self._work.limits.max_size // 100:
                raise self._work.refusal()
        return self._roots[effect]

    def numeric_parts(self, step: Step) -> dict[Change | Charge, int]:
        """Each change and charge in the step's tree, with the condition under which it may happen."""
        if step not in self._numeric:
            guards = defaultdict(list, {part: [ALWAYS] for part in step.numeric})
            for condition, branches in step.draws:
                for _, branch in branches:
                    for part, guard in self.numeric_parts(branch).items():
                        guards[part].append(self._circuit.both(condition, guard))
            self._numeric[step] = {part: self._circuit.either(*terms) for part, terms in guards.items()}
        return self._numeric[step]

    def _size(self, step: Step) -> int:
        """Of its tree, as heuristics walk it."""
        if step not in self._sizes:
            self._sizes[step] = 1 + sum(
                self._size(each) for _, branches in step.draws for _, each in branches
            )
        return self._sizes[step]

    def _branches(self, draw: int) -> list[tuple[float, int]]:
        effects = self._effects
        places = slice(*effects.branch_starts[draw : draw + 2])
        probabilities, branches = effects.branch_probabilities[places], effects.branch_effects[places]
        return list(zip(probabilities.tolist(), branches.tolist(), strict=True))

    def _split(self, effect: int) -> tuple[Step, list[_Pending]]:
        """The part of an effect that changes no number, and the rest."""
        if effect in self._splits:
            return self._splits[effect]
        self._work.spend()
        effects = self._effects
        step = Step(
            effects.adds[effect].tolist(), effects.deletes[effect].tolist(), float(effects.costs[effect])
        )
        uses = [] if effects.uses is None else [self._uses[use] for use in effects.uses[effect].tolist()]
        step.numeric = [use for use in uses if isinstance(use, Charge)]
        pending = [_Pending(ALWAYS, use) for use in uses if isinstance(use, Change)]
        for draw in effects.draws[effect].tolist():
            guard = self._conditions.term(int(effects.draw_conditions[draw]))
            if guard == NEVER:
                continue
            branches = [(probability, *self._split(branch)) for probability, branch in self._branches(draw)]
            inner = [each for _, _, its in branches for each in its]
            if inner and len(branches) > 1:
                self._changed[draw] = frozenset().union(*map(self._terms, inner))
                pending.append(_Pending(guard, draw))
            else:
                step.draws.append((guard, [(probability, plain) for probability, plain, _ in branches]))
                pending += [_Pending(self._circuit.both(guard, each.guard), each.part) for each in inner]
        self._splits[effect] = step, pending
        return step, pending

    def _terms(self, item: _Pending) -> frozenset[Atom]:
        return frozenset([item.part.term]) if isinstance(item.part, Change) else self._changed[item.part]

    def _joined(self, plain: Step, pending: list[_Pending], depth: int) -> Step:
        if not pending:
            return plain
        if depth > _DEEPEST_NESTING:
            raise self._work.refusal()
        step = Step()
        step.when(ALWAYS, plain)
        for linked in self._linked(_folded(pending)):
            if linked not in self._placed:
                self._work.spend(len(linked))
                has_draws = any(isinstance(item.part, int) for item in linked)
                self._placed[linked] = self._nested(linked, depth) if has_draws else self._gathered(linked)
            step.when(ALWAYS, self._placed[linked])
        return step

    def _linked(self, pending: list[_Pending]) -> Iterator[tuple[_Pending, ...]]:
        """The parts that share no number."""
        sets: dict[Atom, frozenset[Atom]] = {}
        for item in pending:
            merged = self._terms(item).union(*(sets.get(term, ()) for term in self._terms(item)))
            sets.update(dict.fromkeys(merged, merged))
        parts = defaultdict(list)
        for item in pending:
            parts[sets[min(self._terms(item))]].append(item)
        return map(tuple, parts.values())

    def _nested(self, pending: tuple[_Pending, ...], depth: int) -> Step:
        """Makes one draw, or some that exclude each other, and leaves the rest to their branches."""
        pure = {index: found for index, item in enumerate(pending) if (found := self._increases(item))}
        if len(pure) > 1:
            rest = [item for index, item in enumerate(pending) if index not in pure]
            return self._convolved(list(pure.values()), rest, depth)
        draws = [(item.guard, index) for index, item in enumerate(pending) if isinstance(item.part, int)]
        chosen = dict(next(self._exclusive(draws)))
        taken = set(chosen.values())
        rest = [item for index, item in enumerate(pending) if index not in taken]
        step = Step()
        for guard, index in chosen.items():
            draw = pending[index].part
            assert isinstance(draw, int)
            branches = []
            for probability, branch in self._branches(draw):
                plain, inner = self._split(branch)
                branches.append((probability, self._joined(plain, rest + inner, depth + 1)))
            step.draws.append((guard, branches))
        if rest and ALWAYS not in chosen:
            otherwise = self._circuit.negation(self._circuit.either(*chosen))
            step.when(otherwise, self._joined(Step(), rest, depth + 1))
        return step

    def _increases(self, item: _Pending) -> list[tuple[float, list[_Pending]]]:
        """The branches of a draw that is always made and only adds constants; empty for any other item."""
        if item.guard != ALWAYS or isinstance(item.part, Change):
            return []
        branches = []
        for probability, branch in self._branches(item.part):
            plain, inner = self._split(branch)
            has_more = plain.adds or plain.deletes or plain.cost or plain.numeric or plain.draws
            if has_more or not all(guard == ALWAYS and _adds_constant(part) for guard, part in inner):
                return []
            branches.append((probability, inner))
        return branches

    def _convolved(
        self, draws: list[list[tuple[float, list[_Pending]]]], rest: list[_Pending], depth: int
    ) -> Step:
        """One draw for the sum of many, which has far fewer branches than their tree."""
        sums: dict[tuple[_Pending, ...], float] = {(): 1.0}
        for branches in draws:
            self._work.spend(len(sums) * len(branches))
            before, sums = sums, defaultdict(float)
            for (total, chance), (probability, inner) in product(before.items(), branches):
                # An outcome must not vanish by underflow: it may be a dead end.
                sums[tuple(sorted(_folded([*total, *inner])))] += max(
                    chance * probability, sys.float_info.min
                )
        outcomes = [
            (chance, self._joined(Step(), [*rest, *total], depth + 1)) for total, chance in sums.items()
        ]
        return Step(draws=[(ALWAYS, outcomes)])

    def _gathered(self, pending: tuple[_Pending, ...]) -> Step:
        """Assignments for the changes of one number."""
        circuit, step = self._circuit, Step()
        changes = [(guard, part) for guard, part in pending if isinstance(part, Change)]
        term = changes[0][1].term
        # Increases agree with each other, and so do scalings, and equal assignments.
        kinds = defaultdict(list)
        for guard, change in changes:
            kinds[change.operator, change.amount if change.operator == "=" else None].append(
                (guard, change.amount)
            )
        earlier, clashes = NEVER, []
        for (operator, amount), amounts in kinds.items():
            happens = circuit.either(*(guard for guard, _ in amounts))
            clashes.append(circuit.both(earlier, happens))
            earlier = circuit.either(earlier, happens)
            results = {amount: happens} if operator == "=" else self._results(term, operator, amounts)
            for result, guard in results.items():
                step.when(guard, Step(numeric=[Change(term, "=", result)]))
        step.when(circuit.either(*clashes), Step(numeric=[Change(term, CLASH, 0)]))
        return step

    def _results(self, term: Atom, operator: str, amounts: list[tuple[int, Quantity]]) -> dict[Quantity, int]:
        """Each new value that guarded increases, or scalings, can give, with the condition for it."""
        circuit = self._circuit
        # A total is a number, and the amounts that depend on the state.
        totals: dict[tuple[Quantity, tuple[Quantity, ...]], int] = {(_NEUTRAL[operator], ()): ALWAYS}
        for group in self._exclusive(amounts):
            none = circuit.negation(circuit.either(*(guard for guard, _ in group)))
            ways = defaultdict(list)
            for (number, others), before in totals.items():
                self._work.spend(len(group))
                ways[number, others].append(circuit.both(before, none))
                for guard, amount in group:
                    if isinstance(amount, tuple):
                        ways[number, (*others, amount)].append(circuit.both(before, guard))
                    else:
                        ways[combine(operator, number, amount), others].append(circuit.both(before, guard))
            totals = {total: way for total, terms in ways.items() if (way := circuit.either(*terms)) != NEVER}
        totals.pop((_NEUTRAL[operator], ()), None)
        results = defaultdict(list)
        for (number, others), guard in totals.items():
            results[fold(operator, [Reading(term), *others, number])].append(guard)
        return {result: circuit.either(*guards) for result, guards in results.items()}

    def _exclusive(self, guarded: list[tuple[int, _Item]]) -> Iterator[list[tuple[int, _Item]]]:
        """Covers the items with groups in which no two guards hold together."""
        left = [(self._circuit.required(guard), (guard, item)) for guard, item in guarded]
        while left:
            self._work.spend(1 + len(left) // 4)
            facts = {pair for required, _ in left for pair in required.items()}
            counts = Counter(variable for variable, _ in sorted(facts))
            if max(counts.values(), default=0) < 2:
                yield from ([pair] for _, pair in left)
                return
            variable = counts.most_common(1)[0][0]
            places = {
                required[variable]: place for place, (required, _) in enumerate(left) if variable in required
            }
            taken = set(places.values())
            yield [left[place][1] for place in places.values()]
            left = [each for place, each in enumerate(left) if place not in taken]


def _adds_constant(part: Change | int) -> bool:
    return isinstance(part, Change) and part.operator == "+" and isinstance(part.amount, int | Fraction)


def _folded(pending: Iterable[_Pending]) -> list[_Pending]:
    """Adds up the constant increases that have one guard, so that equal totals are placed once."""
    totals: dict[tuple[int, Atom], Quantity] = {}
    rest = []
    for guard, part in pending:
        if isinstance(part, Change) and _adds_constant(part):
            totals[guard, part.term] = combine("+", totals.get((guard, part.term), 0), part.amount)
        else:
            rest.append(_Pending(guard, part))
    return rest + [_Pending(guard, Change(term, "+", amount)) for (guard, term), amount in totals.items()]
