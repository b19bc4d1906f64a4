"""Runs a drawn network naively, and answers questions about it. It shares no code with the planner."""

import math
import operator
from collections import defaultdict
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import spsolve

OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": Fraction,
    "^": operator.pow,
    "neg": operator.neg,
    "mod": operator.mod,
    "min": min,
    "max": max,
    "floor": math.floor,
    "ceil": math.ceil,
    "round": lambda number: math.floor(number + Fraction(1, 2)),
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">=": operator.ge,
    ">": operator.gt,
    "!": operator.not_,
    "&": operator.and_,
    "|": operator.or_,
    "=>": operator.le,
    "<=>": operator.eq,
    "?": lambda condition, first, second: first if condition else second,
}


def value_of(tree, values):
    if isinstance(tree, tuple):
        return OPERATORS[tree[0]](*[value_of(operand, values) for operand in tree[1:]])
    return values[tree] if isinstance(tree, str) else tree


class Interpreted:
    """A state is a tuple of values. A choice is a list of `(probability, successor, reward)`."""

    def __init__(self, draft):
        self.draft, self.choices = draft, cache(self._choices)
        menus = [
            draft.ranges[name] if name == draft.free else [value] for name, value in draft.initial.items()
        ]
        self.initial = list(product(*menus))

    def values(self, state):
        return dict(zip(self.draft.ranges, state, strict=True))

    def holds(self, condition, state):
        return value_of(condition, self.values(state))

    def reachable(self):
        return list(
            explore(self.initial, lambda state: [[it[:2] for it in each] for each in self.choices(state)])
        )

    def _earned(self, items, state):
        return sum(self.holds(amount, state) for guard, amount in items if self.holds(guard, state))

    def _choices(self, state):
        draft, values, found = self.draft, self.values(state), []

        def enabled(module, label):
            return [it for it in draft.modules[module] if it.label == label and value_of(it.guard, values)]

        firings = [(None, [command]) for module in draft.modules for command in enabled(module, None)]
        for label in draft.labels:
            firings += [(label, it) for it in product(*[enabled(user, label) for user in draft.users(label)])]
        for label, commands in firings:
            items = draft.state_rewards + [item[1:] for item in draft.step_rewards if item[0] == label]
            reward, outcomes = self._earned(items, state), []
            for updates in product(*[command.updates for command in commands]):
                if chance := math.prod(value_of(update[0], values) for update in updates):
                    new = {name: value_of(it, values) for update in updates for name, it in update[1].items()}
                    outcomes.append((Fraction(chance), tuple((values | new).values()), reward))
            found.append(outcomes)
        if draft.is_chain and found:
            return [[(chance / len(found), *rest) for outcomes in found for chance, *rest in outcomes]]
        return found

    def _steps(self, state):
        """With the loop of a deadlock."""
        return self.choices(state) or [[(1, state, self._earned(self.draft.state_rewards, state))]]

    def answer(self, question):
        if question.steps is not None:
            total = cache(lambda state, left: self._total(state, left, question.direction, total))
            values = [total(state, question.steps) for state in self.initial]
        else:
            values = self._reach(question)
        return float({"min": min, "max": max}[question.filter](values))

    def _total(self, state, left, direction, total):
        totals = (
            sum(chance * (reward + total(after, left - 1)) for chance, after, reward in choice)
            for choice in self._steps(state)
        )
        return left and {"min": min, "max": max}[direction](totals)

    def _reach(self, question):
        """Solves the product with what has been spent."""
        on, least, most = question.bound or (None, None, None)
        least, cap = least or 0, (least or 0) if most is None else math.inf

        def is_goal(node):
            return (
                least <= node[1]
                and (most is None or node[1] <= most)
                and self.holds(question.target, node[0])
            )

        def moves(node):
            state, spent = node
            if (
                is_goal(node)
                or not self.holds(question.allowed, state)
                or (most is not None and spent > most)
            ):
                return []
            return [
                [
                    (chance, (after, min(cap, spent + (1 if on == "steps" else reward))))
                    for chance, after, reward in choice
                ]
                for choice in self._steps(state)
            ]

        starts = [(state, 0) for state in self.initial]
        graph = explore(starts, moves)
        goals, maximises = set(filter(is_goal, graph)), question.direction == "max"
        if question.measure == "P":
            hopeful = attractor(graph, goals, every=not maximises)
            ends, gain = dict.fromkeys(goals, 1), lambda node, index: 0
            values = defaultdict(int, optimum(graph, hopeful, ends, gain, maximises, graph))
        else:
            sure = sure_states(graph, goals, every=maximises)
            ends = dict.fromkeys(goals, 0)

            def gain(node, index):
                return sum(chance * reward for chance, _, reward in self._steps(node[0])[index])

            values = defaultdict(lambda: math.inf, optimum(graph, sure, ends, gain, maximises, sure))
        return [values[start] for start in starts]


def explore(starts, moves):
    graph, pending = {}, list(starts)
    while pending:
        if (node := pending.pop()) not in graph:
            graph[node] = moves(node)
            pending += [after for choice in graph[node] for _, after in choice]
    return graph


def attractor(graph, goals, every=False, within=None):
    """Where some policy, or every one, may reach the goals; each with a choice that gets closer."""
    found, sources, hits = dict.fromkeys(goals), defaultdict(list), defaultdict(set)
    for node, choices in graph.items():
        for index, choice in enumerate(choices):
            if within is None or all(after in within for _, after in choice):
                for _, after in choice:
                    sources[after].append((node, index))
    for reached in (order := list(found)):
        for node, index in sources[reached]:
            hits[node].add(index)
            if node not in found and (not every or len(hits[node]) == len(graph[node])):
                found[node] = index
                order.append(node)
    return found


def sure_states(graph, goals, every):
    if every:
        hopeful = attractor(graph, goals, every=True)
        risky = attractor(graph, graph.keys() - hopeful.keys())
        return {node: index for node, index in hopeful.items() if node not in risky}
    sure = graph
    while len(fewer := attractor(graph, goals, within=sure)) < len(sure):
        sure = fewer
    return fewer


def optimum(graph, policy, ends, gain, maximises, allowed):
    """Policy iteration from a policy that arrives. It changes only for a clear gain, so it never loops."""
    nodes = [node for node in policy if node not in ends]
    numbers, sign = {node: number for number, node in enumerate(nodes)}, 1 if maximises else -1
    if not nodes:
        return ends
    entries, gains, owners, chosen = [], [], [], []
    for node in nodes:
        for index, choice in enumerate(graph[node]):
            if all(after in allowed for _, after in choice):
                chosen += [len(gains)] * (index == policy[node])
                entries += [(len(gains), numbers[after], float(p)) for p, after in choice if after in numbers]
                gains.append(float(gain(node, index) + sum(p * ends.get(after, 0) for p, after in choice)))
                owners.append(numbers[node])
    rows, columns, chances = zip(*entries, (0, 0, 0.0), strict=True)
    matrix, gains = sp.csr_array((chances, (rows, columns)), (len(gains), len(nodes))), np.array(gains)
    while True:
        values = np.atleast_1d(
            spsolve(sp.csc_array(sp.eye_array(len(nodes)) - matrix[chosen]), gains[chosen])
        )
        advantages = sign * (gains + matrix @ values - values[owners]) - 1e-11 * values[owners] - 1e-14
        if advantages.max() <= 0:
            return ends | dict(zip(nodes, values.tolist(), strict=True))
        for row in np.argsort(advantages)[np.count_nonzero(advantages <= 0) :]:
            chosen[owners[row]] = row
