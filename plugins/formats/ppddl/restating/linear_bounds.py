"""Bounds a number by the state equation.

Count how often each effect happens along a run. No fact is surely consumed more often than it is produced, or
holds at the start. A number that changes only by constants is its initial value plus their sum, and stays
within the bounds that its own guards give it. A linear program finds the least and the greatest value that
counts like these allow.
"""

import math
from bisect import bisect_left
from fractions import Fraction

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array

from ssplan.plugins.formats.ppddl.grounding.placeholders import Change
from ssplan.plugins.formats.ppddl.parsing.arithmetic import Number, linear_form
from ssplan.plugins.formats.ppddl.parsing.lifted_task import Atom
from ssplan.plugins.formats.ppddl.restating.circuit import ALWAYS, NEVER, UNBOUNDED, Interval
from ssplan.plugins.formats.ppddl.restating.model import NumericTask, Rule

_FARTHEST = 1 << 40  # in steps of a variable's grid
_MOST_COLUMNS = 100_000
_MARGIN = 1e-5
# Outside this range a coefficient would drown in the solver's tolerances.
_SMALLEST, _LARGEST = 1e-5, 1e7


def linear_bounds(task: NumericTask, rules: list[Rule], term: Atom) -> Interval:
    """`UNBOUNDED` unless it finds both."""
    program = _Program(task, rules)
    if term not in program.numbers:
        return UNBOUNDED
    for action in task.actions:
        root = int(task.encoded.action_effects[action.number])
        program.add_effect(root, program.column(), task.circuit.required(action.precondition), set())
        if len(program.columns) > _MOST_COLUMNS:
            return UNBOUNDED
    low, high = program.extreme(term, -1), program.extreme(term, 1)
    return UNBOUNDED if math.inf in (-low, high) else (low, high)


class _Program:
    """The first rows are the facts'. Each number has a row that gives its column its value."""

    def __init__(self, task: NumericTask, rules: list[Rule]) -> None:
        self._task, self._effects = task, task.encoded.effects
        initial = {fact for state in task.initial for fact in state.facts}
        self.rows: list[Interval] = [(-(fact in initial), math.inf) for fact in range(task.fact_count)]
        self.columns: list[Interval] = []
        self._entries: list[tuple[int, int, float]] = []
        self.numbers: dict[Atom, tuple[int, int]] = {}
        irregular = {use.term for use in task.uses if isinstance(use, Change) and not _is_constant_step(use)}
        for place, term in enumerate(task.terms):
            starts = [value for state in task.initial if (value := state.values[place]) is not None]
            if term not in irregular and starts:
                its_rules = [rule for rule in rules if rule.term == term]
                guarded = [float(self._guarded_end(its_rules, starts, side)) for side in (-1, 1)]
                self.numbers[term] = len(self.rows), self.column(*guarded)
                self._entries.append((*self.numbers[term], 1))
                self.rows.append((float(min(starts)), float(max(starts))))

    def column(self, low: float = 0, high: float = math.inf) -> int:
        self.columns.append((low, high))
        return len(self.columns) - 1

    def add_effect(self, effect: int, column: int, required: dict[int, int], consumed: set[int]) -> set[int]:
        """`consumed` has the variables whose required fact is used up already. Returns them with its own."""
        task, effects = self._task, self._effects
        task.work.monitor.poll()
        variables, consumed = task.circuit.fact_variables, set(consumed)
        deletes = effects.deletes[effect].tolist()
        defaults = task.encoded.variable_starts[[variables[fact] for fact in deletes]].tolist()
        adds = effects.adds[effect].tolist()
        self._entries += [(fact, column, 1) for fact in adds + defaults]
        ended = [variables[fact] for fact in adds]
        ended += [variables[fact] for fact in deletes if required.get(variables[fact]) == fact]
        for variable in ended:
            if variable in required and variable not in consumed:
                consumed.add(variable)
                self._entries.append((required[variable], column, -1))
        for use in () if effects.uses is None else effects.uses[effect].tolist():
            change = task.uses[use]
            if isinstance(change, Change) and change.term in self.numbers:
                assert isinstance(change.amount, int | Fraction)
                self._entries.append((self.numbers[change.term][0], column, -float(change.amount)))
        for draw in effects.draws[effect].tolist():
            guard = task.conditions.term(int(effects.draw_conditions[draw]))
            if guard == NEVER:
                continue
            row, inner = len(self.rows), task.circuit.required(guard) | required
            self.rows.append((0, 0 if guard == ALWAYS else math.inf))
            self._entries.append((row, column, 1))
            before = set(consumed)
            for branch in effects.branch_effects[slice(*effects.branch_starts[draw : draw + 2])].tolist():
                self._entries.append((row, count := self.column(), -1))
                consumed |= self.add_effect(branch, count, inner, before)
        return consumed

    def extreme(self, term: Atom, side: int) -> float:
        rows, columns, entries = zip(*self._entries, strict=True)
        matrix = coo_array((entries, (rows, columns)), (len(self.rows), len(self.columns)), float)
        objective = np.zeros(len(self.columns))
        objective[self.numbers[term][1]] = -side
        constraints = LinearConstraint(matrix.tocsr(), *np.array(self.rows, float).T)
        found = milp(objective, constraints=constraints, bounds=Bounds(*np.array(self.columns, float).T))
        return side * (_MARGIN * (1 + abs(found.fun)) - float(found.fun) if found.success else math.inf)

    def _guarded_end(self, rules: list[Rule], starts: list[Number], side: int) -> Number | float:
        """The greatest value, or for the side -1 the least, that the guards of the variable's rules allow."""
        steps = [(rule, form[()]) for rule in rules if (form := linear_form(rule.quantity)) is not None]
        grid = Fraction(1, math.lcm(*(each.denominator for each in (*starts, *(step for _, step in steps)))))
        end = max(side * start for start in starts)
        for rule, step in steps:

            def is_past(place: int, rule: Rule = rule) -> bool:
                beyond = (place * grid, math.inf) if side > 0 else (-math.inf, -place * grid)
                return not self._task.circuit.may_hold(rule.constraint, {}, {}, {rule.term: beyond})

            if side * step > 0:
                if not is_past(_FARTHEST):
                    return side * math.inf
                last = bisect_left(range(-_FARTHEST, _FARTHEST), True, key=is_past) - _FARTHEST - 1
                end = max(end, last * grid + side * step)
        return side * end


def _is_constant_step(change: Change) -> bool:
    if change.operator != "+" or not isinstance(change.amount, int | Fraction):
        return False
    return change.amount == 0 or _SMALLEST < max(change.amount, -change.amount) < _LARGEST
