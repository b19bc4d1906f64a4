"""Turns the PPDDL that the families write into a state graph. It shares no code with the planner.

A state is a word with a bit for each atom. Each ground action is run once for every combination of the atoms
that it reads, which gives cases of plain bit masks. Those are applied to a whole layer of states at a time.
"""

import re
from collections import defaultdict
from fractions import Fraction
from itertools import product

import numpy as np
import scipy.sparse as sp
from generated.reference import Graph
from ppddl_reference import parse

NOTHING = frozenset()
_MOST_OUTCOMES = 20_000  # of one action, over all the cases of its conditions


class TooLargeError(Exception):
    pass


class _UnknownAtomError(Exception):
    pass


def typed(words):
    """The names of `a b - kind c - other`, with their types."""
    text = " ".join(words)
    return [(name, kind) for names, kind in re.findall(r"(.+?) - (\S+)", text) for name in names.split()]


def read_sections(text):
    """All sections, their contents by name, and the objects by type."""
    sections = [section for part in parse(text) for section in part[2:]]
    named = {section[0]: section[1:] for section in sections}
    objects = defaultdict(list)
    for name, kind in typed(named.get(":constants", []) + named.get(":objects", [])):
        objects[kind].append(name)
    return sections, named, objects


class Meaning:
    """What conditions and effects mean, given a function that tells whether an atom is true."""

    def __init__(self, objects, is_true):
        self._objects, self._is_true = objects, is_true

    def bindings(self, parameters, binding):
        names = typed(parameters)
        for objects in product(*(self._objects[kind] for _, kind in names)):
            yield binding | {name: item for (name, _), item in zip(names, objects, strict=True)}

    def holds(self, condition, binding):
        match condition:
            case ["and" | "or" as word, *parts]:
                return (all if word == "and" else any)(self.holds(part, binding) for part in parts)
            case ["forall" | "exists" as word, parameters, part]:
                truths = (self.holds(part, inner) for inner in self.bindings(parameters, binding))
                return (all if word == "forall" else any)(truths)
            case ["not", part]:
                return not self.holds(part, binding)
            case ["=", first, second]:
                return binding.get(first, first) == binding.get(second, second)
        return self._is_true(atom_of(condition, binding))

    def changes(self, effect, binding):
        """The expected cost, and the probability of each pair of added and deleted atoms."""
        match effect:
            case ["and", *parts]:
                return _together(self.changes(part, binding) for part in parts)
            case ["forall", parameters, part]:
                return _together(self.changes(part, inner) for inner in self.bindings(parameters, binding))
            case ["when", condition, part]:
                return self.changes(part if self.holds(condition, binding) else ["and"], binding)
            case ["increase", _, amount]:
                return float(amount), {(NOTHING, NOTHING): 1.0}
            case ["not", atom]:
                return 0.0, {(NOTHING, frozenset([atom_of(atom, binding)])): 1.0}
            case ["probabilistic", *parts]:
                chances = [Fraction(chance) for chance in parts[::2]]
                total, outcomes = 0.0, defaultdict(float)
                for chance, part in zip([*chances, 1 - sum(chances)], [*parts[1::2], ["and"]], strict=True):
                    cost, inner = self.changes(part, binding) if chance else (0, {})
                    total += float(chance) * cost
                    for change, probability in inner.items():
                        outcomes[change] += float(chance) * probability
                return total, outcomes
        return 0.0, {(frozenset([atom_of(effect, binding)]), NOTHING): 1.0}


def atom_of(words, binding):
    return "(" + " ".join(binding.get(word, word) for word in words) + ")"


def _together(effects):
    total, outcomes = 0.0, {(NOTHING, NOTHING): 1.0}
    for cost, others in effects:
        total, before, outcomes = total + cost, outcomes, defaultdict(float)
        for (first, p), (second, q) in product(before.items(), others.items()):
            outcomes[first[0] | second[0], first[1] | second[1]] += p * q
        if len(outcomes) > _MOST_OUTCOMES:
            raise TooLargeError
    return total, outcomes


def changed_predicates(effect):
    match effect:
        case ["and" | "probabilistic", *parts]:
            return {name for part in parts if isinstance(part, list) for name in changed_predicates(part)}
        case ["not", part] | ["when" | "forall", _, part]:
            return changed_predicates(part)
    return {effect[0]}


class Interpreted:
    """A domain and a problem with flat types and a total cost, and its reachable states."""

    def __init__(self, text, most_states):
        sections, named, self._objects = read_sections(text)
        schemas = {
            section[1]: dict(zip(section[2::2], section[3::2], strict=True))
            for section in sections
            if section[0] == ":action"
        }
        draws = [part for part in named[":init"] if part[0] == "probabilistic"]
        self._fluents = changed_predicates(["and", *draws, *(item[":effect"] for item in schemas.values())])
        self._facts = {atom_of(part, {}) for part in named[":init"] if part not in draws}
        fluent = [part for part in named[":init"] if part in draws or part[0] in self._fluents]
        starts = Meaning(self._objects, None).changes(["and", *fluent], {})[1]

        self.action_names, cases = [], []
        for name, schema in schemas.items():
            for binding in Meaning(self._objects, None).bindings(schema.get(":parameters", []), {}):
                found = self._cases(schema[":precondition"], schema[":effect"], binding)
                cases += [(len(self.action_names), *case) for case in found]
                self.action_names.append("(" + " ".join([name, *binding.values()]) + ")")
        changes = [*starts, *(change for *_, outcomes in cases for change in outcomes)]
        self.atoms = sorted(NOTHING.union(*(added for added, _ in changes)))
        if len(self.atoms) > 64:
            raise TooLargeError
        self._bits = {atom: 1 << place for place, atom in enumerate(self.atoms)}
        self.graph = self._explore(starts, cases, self._cases(named[":goal"][0], ["and"], {}), most_states)

    def atoms_of(self, state):
        word = int(self._words[state])
        return [atom for atom, bit in self._bits.items() if word & bit]

    def _cases(self, condition, effect, binding):
        """For each way in which the condition holds: what was read, the cost, and the outcomes."""
        cases, pending, size = [], [{}], 0

        def is_true(atom):
            if atom[1:-1].partition(" ")[0] not in self._fluents:
                return atom in self._facts
            if atom not in known:
                raise _UnknownAtomError(atom)
            return known[atom]

        meaning = Meaning(self._objects, is_true)
        while pending:
            known = pending.pop()
            try:
                if meaning.holds(condition, binding):
                    cases.append((known, *meaning.changes(effect, binding)))
                    if (size := size + len(cases[-1][2])) > _MOST_OUTCOMES:
                        raise TooLargeError
            except _UnknownAtomError as unknown:
                pending += [known | {unknown.args[0]: truth} for truth in (False, True)]
        return cases

    def _masks(self, sets):
        return np.array([sum(self._bits.get(atom, 0) for atom in atoms) for atoms in sets], np.uint64)

    def _matcher(self, readings):
        """A function from words to a table of which of these readings each agrees with."""
        true = [[atom for atom, truth in known.items() if truth] for known in readings]
        possible = np.array([all(atom in self._bits for atom in atoms) for atoms in true], bool)
        read, wanted = self._masks(readings), self._masks(true)
        return lambda words: (words[:, None] & read == wanted) & possible

    def _explore(self, starts, cases, goal_cases, most_states):
        applies, is_goal = self._matcher([c[1] for c in cases]), self._matcher([c[0] for c in goal_cases])
        sizes = np.array([len(case[3]) for case in cases], int)
        added, deleted = (self._masks(change[i] for case in cases for change in case[3]) for i in (0, 1))
        chances = np.array([chance for case in cases for chance in case[3].values()])
        roots = self._masks(atoms for atoms, _ in starts)
        layer, parts = np.unique(roots), []
        seen = layer
        while len(layer):
            if len(seen) > most_states:
                raise TooLargeError
            layer = layer[~is_goal(layer).any(axis=1)]
            sources, used = np.nonzero(applies(layer))
            counts = sizes[used]
            outcomes = np.repeat(np.cumsum(sizes)[used] - np.cumsum(counts), counts) + np.arange(counts.sum())
            successors = np.repeat(layer[sources], counts) & ~deleted[outcomes] | added[outcomes]
            parts.append((layer[sources], used, successors, chances[outcomes]))
            layer = np.setdiff1d(successors, seen)
            seen = np.r_[seen, layer]
        self._words = seen
        order = np.argsort(seen)

        def numbers(words):
            return order[np.searchsorted(seen, words, sorter=order)]

        owners, used, successors, probabilities = map(np.concatenate, zip(*parts, strict=True))
        rows = np.repeat(np.arange(len(used)), sizes[used])
        return Graph(
            goals=is_goal(seen).any(axis=1),
            initial=np.bincount(numbers(roots), list(starts.values()), len(seen)),
            owners=numbers(owners),
            actions=np.array([case[0] for case in cases], int)[used],
            costs=np.array([case[2] for case in cases])[used],
            outcomes=sp.csr_array((probabilities, (rows, numbers(successors))), shape=(len(used), len(seen))),
        )
