"""A naive PPDDL interpreter that shares no code with ssplan. It expects clean, lower-case text."""

import math
import re
from collections import defaultdict
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import lil_array

NOTHING = frozenset()


fraction = cache(Fraction)


class UndefinedCost(Exception):
    pass


def parse(text):
    stack = [[]]
    for token in re.findall(r"[()]|[^\s()]+", text):
        if token == "(":
            stack.append([])
        elif token == ")":
            finished = stack.pop()
            stack[-1].append(finished)
        else:
            stack[-1].append(token)
    return stack[0]


def typed(items):
    """`a b - t` as `[(a, [t]), (b, [t])]`."""
    pairs, names, stream = [], [], iter(items)
    for item in stream:
        if item == "-":
            kind = next(stream)
            pairs += [(name, [kind] if isinstance(kind, str) else kind[1:]) for name in names]
            names = []
        else:
            names.append(item)
    return pairs + [(name, ["object"]) for name in names]


def ground(expression, binding):
    return "(" + " ".join(map(binding.get, expression, expression)) + ")"


class Reference:
    """States are frozensets of atoms. Costs follow `total-cost`."""

    def __init__(self, text):
        sections = defaultdict(list)
        for definition in parse(text):
            for section in definition[2:]:
                sections[section[0]] += [section[1:]] if section[0] == ":action" else section[1:]
        self.known_bindings = {}
        self.parents = dict(typed(sections[":types"]))
        self.objects = typed(sections[":constants"]) + typed(sections[":objects"])
        self.actions = [
            (action[0], dict(zip(action[1::2], action[2::2], strict=True))) for action in sections[":action"]
        ]
        self.goal = sections[":goal"][0]
        self.functions = {ground(f[1], {}): float(f[2]) for f in sections[":init"] if f[0] == "="}
        facts = ["and", *(fact for fact in sections[":init"] if fact[0] != "=")]
        self.initial = self.apply(facts, {}, NOTHING)[1]

    def is_a(self, kind, wanted):
        return wanted in (kind, "object") or any(self.is_a(up, wanted) for up in self.parents.get(kind, ()))

    def bindings(self, declaration, outer):
        if str(declaration) not in self.known_bindings:
            ranges = [
                [(variable, name) for name, (kind,) in self.objects if any(self.is_a(kind, k) for k in kinds)]
                for variable, kinds in typed(declaration)
            ]
            self.known_bindings[str(declaration)] = list(map(dict, product(*ranges)))
        return [outer | binding for binding in self.known_bindings[str(declaration)]]

    def holds(self, condition, binding, state):
        match condition:
            case ["and", *parts]:
                return all(self.holds(part, binding, state) for part in parts)
            case ["or", *parts]:
                return any(self.holds(part, binding, state) for part in parts)
            case ["not", part]:
                return not self.holds(part, binding, state)
            case ["imply", premise, conclusion]:
                return self.holds(["or", ["not", premise], conclusion], binding, state)
            case ["forall" | "exists" as word, declaration, body]:
                truths = (self.holds(body, inner, state) for inner in self.bindings(declaration, binding))
                return all(truths) if word == "forall" else any(truths)
            case ["=", left, right]:
                return binding.get(left, left) == binding.get(right, right)
        return ground(condition, binding) in state

    def amount(self, expression, binding):
        match expression:
            case str():
                return float(fraction(expression))
            case ["+" | "*" as operator, *parts]:
                return (sum if operator == "+" else math.prod)(self.amount(part, binding) for part in parts)
        if ground(expression, binding) not in self.functions:
            raise UndefinedCost
        return self.functions[ground(expression, binding)]

    def outcomes(self, effect, binding, state):
        """A list of `(probability, adds, deletes, cost)`."""
        match effect:
            case ["and", *parts]:
                return self.together([self.outcomes(part, binding, state) for part in parts])
            case ["forall", declaration, body]:
                inner = self.bindings(declaration, binding)
                return self.together([self.outcomes(body, each, state) for each in inner])
            case ["when", condition, body]:
                return self.outcomes(
                    body if self.holds(condition, binding, state) else ["and"], binding, state
                )
            case ["probabilistic", *pairs]:
                branches = list(zip(map(fraction, pairs[::2]), pairs[1::2], strict=True))
                branches.append((1 - sum(weight for weight, _ in branches), ["and"]))
                return [
                    (float(weight) * probability, *rest)
                    for weight, branch in branches
                    for probability, *rest in self.outcomes(branch, binding, state)
                    if weight
                ]
            case ["increase", _, expression]:
                return [(1, NOTHING, NOTHING, self.amount(expression, binding))]
            case ["not", atom]:
                return [(1, NOTHING, frozenset([ground(atom, binding)]), 0)]
        return [(1, frozenset([ground(effect, binding)]), NOTHING, 0)]

    @staticmethod
    def together(independent):
        joint = {(NOTHING, NOTHING, 0): 1}
        for outcomes in independent:
            before, joint = joint, defaultdict(int)
            for (adds, deletes, cost), probability in before.items():
                for chance, more_adds, more_deletes, more_cost in outcomes:
                    joint[adds | more_adds, deletes | more_deletes, cost + more_cost] += probability * chance
        return [(probability, *key) for key, probability in joint.items()]

    def apply(self, effect, binding, state):
        expected, successors = 0, defaultdict(int)
        for probability, adds, deletes, cost in self.outcomes(effect, binding, state):
            expected += probability * cost
            successors[state - deletes | adds] += probability
        return float(expected), {successor: float(chance) for successor, chance in successors.items()}

    def is_goal(self, state):
        return self.holds(self.goal, {}, state)

    def transitions(self, state):
        """`{action: (cost, {successor: probability})}`."""
        found = {}
        for name, parts in self.actions:
            for binding in self.bindings(parts[":parameters"], {}):
                if self.holds(parts[":precondition"], binding, state):
                    try:
                        found[ground([name, *binding], binding)] = self.apply(
                            parts[":effect"], binding, state
                        )
                    except UndefinedCost:
                        continue
        return found


def explore(initial, is_goal, transitions, most=math.inf):
    """Each reachable state's transitions, with None for a goal. None if there are more than `most` states."""
    graph, pending = {}, list(initial)
    while pending:
        state = pending.pop()
        if state not in graph:
            graph[state] = None if is_goal(state) else transitions(state)
            pending += [successor for _, row in (graph[state] or {}).values() for successor in row]
            if len(graph) > most:
                return None
    return graph


def transitions_of(ssp):
    def transitions(state):
        return {ssp.action_label(action): (cost, dict(row)) for action, cost, row in ssp.transitions(state)}

    return transitions


def explore_ssp(ssp):
    return explore(dict(ssp.initial_distribution()), ssp.is_goal, transitions_of(ssp))


def optimal_values(graph, penalty):
    """Each state's least cost if giving up costs `penalty`, by linear programming."""
    index = {state: number for number, state in enumerate(graph)}
    rows = [(state, *choice) for state, choices in graph.items() for choice in (choices or {}).values()]
    matrix, costs = lil_array((len(rows) + 1, len(graph))), np.zeros(len(rows) + 1)
    for row, (state, cost, successors) in enumerate(rows):
        costs[row] = cost
        for successor, probability in successors.items():
            if successor != state:
                matrix[row, index[successor]] -= probability
                matrix[row, index[state]] += probability
    bounds = [(0, 0 if choices is None else penalty) for choices in graph.values()]
    solution = linprog(-np.ones(len(graph)), A_ub=matrix, b_ub=costs, bounds=bounds)
    return dict(zip(graph, solution.x, strict=True))
