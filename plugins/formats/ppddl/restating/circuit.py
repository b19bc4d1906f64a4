"""Conditions over facts and numeric tests, in negation normal form, with equal parts stored once.

A *term* is as in the assembler: `ALWAYS`, `NEVER`, or `4 * number + kind`. Here there is a fourth kind, a
test.
"""

import math
from collections.abc import Callable, Container, Iterable, Mapping
from typing import Any, Final, NamedTuple, TypeAlias

from ssplan.plugins.formats.ppddl.parsing.arithmetic import (
    Number,
    Operation,
    Quantity,
    Reading,
    evaluate,
    parts_of,
    terms_of,
)
from ssplan.plugins.formats.ppddl.parsing.lifted_task import Atom
from ssplan.plugins.formats.ppddl.restating.work import Work

ALWAYS: Final = -1
NEVER: Final = -2
HOLDS, FAILS, COMPOUND, TEST = range(4)

Signs: TypeAlias = frozenset[int | None]
"""None stands for an undefined quantity."""
Values: TypeAlias = Mapping[Atom, Number | None]
Interval: TypeAlias = tuple[Any, Any]

_ALL_SIGNS: Final[Signs] = frozenset((-1, 0, 1, None))
UNBOUNDED: Final[Interval] = (-math.inf, math.inf)


class NumericTest(NamedTuple):
    quantity: Quantity
    signs: Signs
    reads: tuple[Atom, ...]


def sign(number: Number | None) -> int | None:
    return None if number is None else (number > 0) - (number < 0)


def kind(term: int) -> int:
    """-1 for a constant."""
    return term & 3 if term >= 0 else -1


class Circuit:
    def __init__(self, fact_variables: list[int], unset: Container[Atom], work: Work) -> None:
        """`unset` has the state variables that may start without a value."""
        self.fact_variables, self._unset, self._work = fact_variables, unset, work
        self.gates: list[tuple[bool, tuple[int, ...]]] = []
        """Whether each is a disjunction, and its operands, which are older than it."""
        self.tests: list[NumericTest] = []
        self._terms: dict[object, int] = {}
        self._negations: dict[int, int] = {}
        self._orders: dict[int, list[int]] = {}

    def junction(self, is_or: bool, operands: Iterable[int]) -> int:
        neutral, decisive = (NEVER, ALWAYS) if is_or else (ALWAYS, NEVER)
        distinct = set(operands) - {neutral}
        if decisive in distinct:
            return decisive
        if len(distinct) < 2:
            return distinct.pop() if distinct else neutral
        gate = is_or, tuple(sorted(distinct))
        if gate not in self._terms:
            self._work.spend(1 + len(distinct) // 8)
            self._terms[gate] = 4 * len(self.gates) + COMPOUND
            self.gates.append(gate)
        return self._terms[gate]

    def both(self, *operands: int) -> int:
        return self.junction(False, operands)

    def either(self, *operands: int) -> int:
        return self.junction(True, operands)

    def test(self, quantity: Quantity, signs: Signs) -> int:
        if not isinstance(quantity, tuple):
            return ALWAYS if sign(quantity) in signs else NEVER
        possible = _ALL_SIGNS if self._may_be_undefined(quantity) else _ALL_SIGNS - {None}
        signs &= possible
        if not signs or signs == possible:
            return ALWAYS if signs else NEVER
        test = NumericTest(quantity, signs, tuple(terms_of(quantity)))
        if test not in self._terms:
            self._terms[test] = 4 * len(self.tests) + TEST
            self.tests.append(test)
        return self._terms[test]

    def negation(self, term: int) -> int:
        def negate(leaf: int) -> int:
            if kind(leaf) == TEST:
                return self.test(self.tests[leaf >> 2].quantity, _ALL_SIGNS - self.tests[leaf >> 2].signs)
            return leaf ^ 1

        return self.rebuild(
            term, self._negations, negate, lambda is_or, parts: self.junction(not is_or, parts)
        )

    def rebuild(
        self,
        term: int,
        known: dict[int, int],
        leaf: Callable[[int], int],
        junction: Callable[[bool, list[int]], int],
    ) -> int:
        """Maps a term from its leaves up. `known` has the results so far."""
        for part in self.below(term, known):
            if kind(part) == COMPOUND:
                is_or, operands = self.gates[part >> 2]
                known[part] = junction(is_or, [known[each] for each in operands])
            else:
                known[part] = leaf(part)
        return known[term]

    def below(self, term: int, known: Container[int] = ()) -> list[int]:
        """The term and all its parts that are not known, each after its operands."""
        if term in known:
            return []
        found, pending = {term}, [term]
        while pending:
            if kind(part := pending.pop()) == COMPOUND:
                self._work.monitor.poll()
                fresh = [each for each in self.gates[part >> 2][1] if each not in found and each not in known]
                found.update(fresh)
                pending += fresh
        return sorted(found, key=lambda part: (kind(part) == COMPOUND, part))

    def parts(self, term: int) -> list[int]:
        """`below`, for a term that is evaluated often."""
        if term not in self._orders:
            self._orders[term] = self.below(term)
        return self._orders[term]

    def required(self, term: int) -> dict[int, int]:
        """By variable, the facts that the term plainly requires."""
        facts, seen, pending = {}, {term}, [term]
        while pending:
            if kind(part := pending.pop()) == HOLDS:
                facts[self.fact_variables[part >> 2]] = part >> 2
            elif kind(part) == COMPOUND and not self.gates[part >> 2][0]:
                pending += [each for each in self.gates[part >> 2][1] if each not in seen]
                seen.update(self.gates[part >> 2][1])
        return facts

    def reads(self, term: int) -> set[Atom]:
        tests = (self.tests[part >> 2] for part in self.parts(term) if kind(part) == TEST)
        return {each for test in tests for each in test.reads}

    def may_hold(
        self, term: int, facts: Mapping[int, int], values: Values, ranges: Mapping[Atom, Interval]
    ) -> bool:
        """Exact if `facts` and `values` have all that it reads. Otherwise it errs towards True."""
        true: set[int] = set()
        for part in self.parts(term):
            if part < 0:
                holds = part == ALWAYS
            elif part & 3 == TEST:
                holds = _may_pass(self.tests[part >> 2], values, ranges)
            elif part & 3 == COMPOUND:
                is_or, operands = self.gates[part >> 2]
                holds = not true.isdisjoint(operands) if is_or else true.issuperset(operands)
            else:
                fact = facts.get(self.fact_variables[part >> 2])
                holds = fact is None or (fact == part >> 2) == (part & 3 == HOLDS)
            if holds:
                true.add(part)
        return term in true

    def _may_be_undefined(self, quantity: Quantity) -> bool:
        for part in parts_of(quantity):
            if isinstance(part, Reading) and part.term in self._unset:
                return True
            divisor = part.right if isinstance(part, Operation) and part.operator == "/" else 1
            if isinstance(divisor, tuple) or not divisor:
                return True
        return False


def _may_pass(test: NumericTest, values: Values, ranges: Mapping[Atom, Interval]) -> bool:
    if all(map(values.__contains__, test.reads)):
        return sign(evaluate(test.quantity, values)) in test.signs
    low, high = _interval(test.quantity, values, ranges)
    possible = {None: True, -1: low < 0, 0: low <= 0 <= high, 1: high > 0}
    return any(possible[each] for each in test.signs)


def _interval(quantity: Quantity, values: Values, ranges: Mapping[Atom, Interval]) -> Interval:
    """Holds every value that the quantity has where it is defined."""
    if isinstance(quantity, Reading):
        value = values.get(quantity.term)
        return ranges.get(quantity.term, UNBOUNDED) if value is None else (value, value)
    if not isinstance(quantity, Operation):
        return quantity, quantity
    (a, b), (c, d) = _interval(quantity.left, values, ranges), _interval(quantity.right, values, ranges)
    if quantity.operator == "-":
        c, d = -d, -c
    if quantity.operator in "+-":
        return (-math.inf if -math.inf in (a, c) else a + c), (math.inf if math.inf in (b, d) else b + d)
    if quantity.operator == "/":
        if c <= 0 <= d:
            return UNBOUNDED
        c, d = (0 if abs(end) == math.inf else evaluate(Operation("/", 1, end), {}) for end in (c, d))
    corners = [_product(left, right) for left in (a, b) for right in (c, d)]
    return min(corners), max(corners)


def _product(left: Any, right: Any) -> Any:
    """Exact, and 0 for 0 times infinity."""
    if math.inf in (abs(left), abs(right)):
        return 0 if 0 in (left, right) else math.inf if (left > 0) == (right > 0) else -math.inf
    return left * right
