"""Turns PPDDL with numbers and derived predicates into a state graph, one state at a time.

It shares no code with the planner. A state is its true atoms and its numbers.
"""

import math
import operator
from collections import defaultdict
from fractions import Fraction
from functools import cache
from itertools import count

import numpy as np
import scipy.sparse as sp
from generated.interpreter import NOTHING, Meaning, TooLargeError, atom_of, changed_predicates, read_sections
from generated.reference import Graph
from ppddl_reference import fraction

_COMPARISONS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge, ">": operator.gt}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": Fraction}
_UPDATES = {"increase": "+", "decrease": "-", "scale-up": "*", "scale-down": "/", "assign": None}


def _exact(number):
    return number.numerator if number.denominator == 1 else number


class _State(Meaning):
    def __init__(self, objects, atoms, values, rules=()):
        self.atoms, self._values, self._serial = set(atoms), values, count()
        super().__init__(objects, self.atoms.__contains__)
        # Each predicate has one rule, and uses only itself and earlier ones.
        for (name, *parameters), body in rules:
            heads = [(atom_of([name, *each.values()], {}), each) for each in self.bindings(parameters, {})]
            while fresh := [
                head for head, each in heads if head not in self.atoms and self.holds(body, each)
            ]:
                self.atoms.update(fresh)

    def value(self, expression, binding):
        if isinstance(expression, str):
            return _exact(fraction(expression))
        if expression[0] in _ARITHMETIC:
            return _ARITHMETIC[expression[0]](*(self.value(part, binding) for part in expression[1:]))
        return self._values[atom_of(expression, binding)]

    def holds(self, condition, binding):
        if condition[0] in _COMPARISONS and list in map(type, condition):
            return _COMPARISONS[condition[0]](*(self.value(side, binding) for side in condition[1:]))
        return super().holds(condition, binding)

    def changes(self, effect, binding):
        """A change of a number stands among the added atoms, with a serial number that keeps it apart."""
        match effect:
            case ["increase", ["total-cost"], amount]:
                return float(self.value(amount, binding)), {(NOTHING, NOTHING): 1.0}
            case [word, term, amount] if word in _UPDATES or word == "=":
                change = (atom_of(term, binding), _UPDATES.get(word), self.value(amount, binding))
                return 0.0, {(frozenset([(*change, next(self._serial))]), NOTHING): 1.0}
            case ["probabilistic", *parts]:
                parts[::2] = [self.value(chance, binding) for chance in parts[::2]]
                return super().changes(["probabilistic", *parts], binding)
        return super().changes(effect, binding)


class NumericInterpreted:
    """As `Interpreted`. State variables are named `level...`, and resources `used...`."""

    def __init__(self, text, most_states):
        sections, named, self._objects = read_sections(text)
        self._rules = [section[1:] for section in sections if section[0] == ":derived"]
        schemas = [section for section in sections if section[0] == ":action"]
        self._fluents = changed_predicates(["and", *(schema[7] for schema in schemas)])
        actions = [
            (atom_of([name, *binding.values()], {}), precondition, effect, binding)
            for _, name, _, parameters, _, precondition, _, effect in schemas
            for binding in Meaning(self._objects, None).bindings(parameters, {})
        ]
        self.action_names = [name for name, *_ in actions]
        _, starts = _State(self._objects, (), {}).changes(["and", *named[":init"]], {})
        self._states, self._numbers, self.uses = [], {}, {}
        initial = self._successors((NOTHING, NOTHING), starts)
        rule_text = str(self._rules)
        derive = cache(lambda atoms: _State(self._objects, atoms, {}, self._rules).atoms)
        goals, choices, entries = [], [], []
        for number, (atoms, values) in enumerate(self._states):
            if len(self._states) > most_states:
                raise TooLargeError
            derived = derive(frozenset(atom for atom in atoms if atom[1:-1].split()[0] in rule_text))
            state = _State(self._objects, atoms | derived, dict(values))
            goals.append(state.holds(named[":goal"][0], {}))
            for action, (_, precondition, effect, binding) in enumerate([] if goals[-1] else actions):
                if state.holds(precondition, binding):
                    cost, outcomes = state.changes(effect, binding)
                    entries += [
                        (len(choices), *pair) for pair in self._successors((atoms, values), outcomes).items()
                    ]
                    choices.append((number, action, cost))
                    self.uses[number, action] = math.fsum(
                        _used(added) * chance for (added, _), chance in outcomes.items()
                    )
        rows, columns, chances = np.array(entries).reshape(-1, 3).T
        owners, used, costs = np.array(choices).reshape(-1, 3).T
        self.graph = Graph(
            goals=np.array(goals),
            initial=np.bincount(list(initial), list(initial.values()), len(goals)),
            owners=owners.astype(int),
            actions=used.astype(int),
            costs=costs,
            outcomes=sp.csr_array(
                (chances, (rows.astype(int), columns.astype(int))), (len(used), len(goals))
            ),
        )

    def atoms_of(self, state):
        atoms, values = self._states[state]
        numbers = [f"(= {term} {value})" for term, value in values if term.startswith("(level")]
        return [atom for atom in atoms if atom[1:-1].partition(" ")[0] in self._fluents] + numbers

    def _successors(self, state, outcomes):
        successors = defaultdict(float)
        for (added, deleted), chance in outcomes.items():
            changes, values = {each for each in added if isinstance(each, tuple)}, dict(state[1])
            for term, sign, amount, _ in changes:
                if not term.startswith("(used"):
                    values[term] = amount if sign is None else _exact(_ARITHMETIC[sign](values[term], amount))
            successor = (state[0] - deleted) | (added - changes), frozenset(values.items())
            if self._numbers.setdefault(successor, len(self._states)) == len(self._states):
                self._states.append(successor)
            successors[self._numbers[successor]] += chance
        return successors


def _used(added):
    return sum(each[2] for each in added if isinstance(each, tuple) and each[0].startswith("(used"))
