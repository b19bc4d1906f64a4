"""SSPs written out as dictionaries, for hand-worked examples and for random graphs."""

import random
from fractions import Fraction

import ssplan
from ssplan.plugin import EVERY_OBJECTIVE, Plugin
from ssplan.run import Run
from ssplan.settings import Settings
from ssplan.ssp import SSP

GOAL = "g"


class Graph(SSP):
    """`actions[state][action]` is `(cost, successor)` or `(cost, {successor: probability})`.

    The first state is the initial one. `graph`, `initial` and `penalty` are what `exact_solution` reads.
    """

    def __init__(self, actions, initial=None, penalty=500):
        self.graph = {
            state: {
                name: (Fraction(cost), outcomes if isinstance(outcomes, dict) else {outcomes: 1})
                for name, (cost, outcomes) in options.items()
            }
            for state, options in actions.items()
        } | {GOAL: None}
        self.initial, self.penalty = initial or {next(iter(actions)): 1}, penalty
        self.states = list(self.graph)
        self.numbers = {state: number for number, state in enumerate(self.states)}
        self.actions = sorted({name for options in actions.values() for name in options})
        self.expanded = []

    def initial_distribution(self):
        return [(self.numbers[state], float(chance)) for state, chance in self.initial.items()]

    def is_goal(self, state):
        return self.states[state] == GOAL

    def expand(self, state, transitions):
        self.expanded.append(self.states[state])
        for name, (cost, outcomes) in self.graph[self.states[state]].items():
            transitions.add_action(self.actions.index(name), float(cost))
            for successor, probability in outcomes.items():
                transitions.add_outcome(self.numbers[successor], float(probability))
        return 0

    def state_label(self, state):
        return self.states[state]

    def state_number(self, label):
        return self.numbers.get(label)

    def action_label(self, action):
        return self.actions[action]


def prepare(graph, estimates=None, admissible=True, quick=None, plugins=(), **settings):
    """A run with a table as its heuristic. `estimates` may also make the table from the objective."""

    class Table(ssplan.Heuristic):
        def __init__(self, context, options):
            super().__init__(context, options)
            self.table = estimates(context.objective) if callable(estimates) else estimates or {}
            self.has_quick_estimate = quick is not None

        def estimate(self, state):
            return float(self.table.get(graph.states[state], 0))

        def quick_estimate(self, state):
            return self.estimate(state) * quick if quick else 0

    registry = ssplan.registry.Registry()
    registry.add(
        Plugin(
            "heuristic",
            "table",
            Table,
            admissible_for=EVERY_OBJECTIVE if admissible is True else admissible or (),
        )
    )
    for plugin in plugins:
        registry.add(plugin)
    graph.expanded.clear()
    defaults = {"heuristic": "table", "penalty": graph.penalty, "time_limit": 20}
    return Run(Settings.of(defaults | settings), registry)


def solve(graph, *arguments, **settings):
    return prepare(graph, *arguments, **settings).execute(graph)


def solution_of(graph, *arguments, **settings):
    """The solution, with its search space."""
    run = prepare(graph, *arguments, **settings)
    run.read(graph)
    return run.transform().solve()


def random_graph(seed):
    """Up to twelve states, with free steps, dead ends, cycles and rare outcomes."""
    chance = random.Random(seed)
    states = [f"s{number}" for number in range(chance.randint(1, 12))]
    costs = chance.choice([[0], [0, 0, 1], [1], [0, 1, 2, 7], [1, 3, Fraction(1, 8), 100]])
    shares = [Fraction(1, 2), Fraction(1, 4), Fraction(1, 10), Fraction(9, 10)]
    shares += chance.choice([[], [], [Fraction(1, 1000)], [Fraction(1, 10**6)]])
    targets = states + [GOAL] * chance.randint(1, 3)
    sizes = chance.choice([[1, 2, 3], [0, 1, 2, 2, 3, 3, 5]])

    def outcomes():
        drawn, rest = {}, Fraction(1)
        for last in reversed(range(chance.choice([1, 1, 2, 2, 3]))):
            share = rest * chance.choice(shares) if last else rest
            target = chance.choice(targets)
            drawn[target] = drawn.get(target, 0) + share
            rest -= share
        return drawn

    actions = {
        state: {f"a{index}": (chance.choice(costs), outcomes()) for index in range(chance.choice(sizes))}
        for state in states
    }
    initial = (
        {states[0]: Fraction(1, 4), states[-1]: Fraction(3, 4)} if seed % 5 == 0 and states[1:] else None
    )
    return Graph(actions, initial, chance.choice([3, 20, 500, 10**5]))
