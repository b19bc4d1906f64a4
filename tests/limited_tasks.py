"""Models with resources, for the tests of budgets and of the trade-off."""

import numpy as np
import scipy.sparse as sp
from generated import occupation
from generated.reference import Graph

import ssplan


def task(actions, predicates="", init=""):
    return f"""(define (domain d) (:predicates (there) (lost) {predicates})
      (:functions (total-cost) (fuel) (noise)) {actions})
    (define (problem p) (:domain d) (:init {init}) (:goal (and (there) (not (lost))))
      (:metric minimize (total-cost)))"""


def action(name, effect, cost, fuel=0, noise=0, condition=""):
    uses = f"(increase (total-cost) {cost}) (increase (fuel) {fuel}) (increase (noise) {noise})"
    return f"(:action {name} :precondition (and (not (there)) {condition}) :effect (and {effect} {uses}))"


CLIMBER = task(
    action("climb", "(there) (probabilistic 0.1 (lost))", 1)
    + action("call", "(probabilistic 0.25 (ladder))", 5)
    + action("use-ladder", "(there)", 2, condition="(ladder)"),
    "(ladder)",
)
# Equal but for what they cost and use, and each is sure to reach the goal.
TRIP = task(
    action("fly", "(there)", 1, 10, 4) + action("drive", "(there)", 4, 2, 6) + action("sail", "(there)", 9, 1)
)


class Walk(ssplan.SSP):
    """A step along a corridor may go back. A stride never does, but may fail, and uses fuel."""

    def __init__(self, length, back):
        self.length, self.back, self.cost_names = length, back, ("fuel",)

    def initial_distribution(self):
        return [(1, 1.0)]

    def is_goal(self, state):
        return state == self.length

    def expand(self, state, transitions):
        if state:
            transitions.add_action(0, 1)
            transitions.add_outcome(state + 1, 1 - self.back)
            transitions.add_outcome(max(state - 1, 1), self.back)
            transitions.add_action(1, 1)
            transitions.add_cost(0, 1)
            transitions.add_outcome(state + 1, 0.999)
            transitions.add_outcome(0, 0.001)
        return 0


NAMES = ("fuel", "noise", "wear")
SOLVERS = ["cg-ilao"] * 6 + ["ilao", "lrtdp", "vi", "tvi", "ftvi", "lp", "pi", "mpi"]


class Explicit(ssplan.SSP):
    def __init__(self, seed):
        source = np.random.default_rng(seed)
        size = int(source.integers(3, 16))
        goals = np.arange(size) == size - 1
        owners = np.repeat(np.arange(size - 1), source.choice([0, 1, 2, 3, 3, 4, 4], size - 1))
        owners = np.r_[0, 0, owners]
        outcomes = np.zeros((len(owners), size))
        for row in outcomes:
            chances = [[1], [0.5, 0.5], [0.9, 0.1], [0.6, 0.3, 0.1], [0.99, 0.01]][source.integers(5)]
            np.add.at(row, np.minimum(source.integers(size + 2, size=len(chances)), size - 1), chances)
        menu = [[1, 2, 5], [0, 0, 1, 3], [0, 0.01, 1, 30]][source.integers(3)]
        initial = np.eye(size)[0] if source.random() < 0.8 else np.full(size, 1 / size)
        actions, costs = np.arange(len(owners)), source.choice(menu, len(owners))
        self.graph = graph = Graph(goals, initial, owners, actions, costs, sp.csr_array(outcomes))
        uses = source.choice([0, 0, 1, 2, 7.5], (len(NAMES), len(graph.owners)))
        self.uses = dict(zip(NAMES, (graph.with_stops(row, 0) for row in uses), strict=True))
        self.cost_names = NAMES

    def initial_distribution(self):
        return [(int(state), self.graph.initial[state]) for state in np.flatnonzero(self.graph.initial)]

    def is_goal(self, state):
        return bool(self.graph.goals[state])

    def expand(self, state, transitions):
        for choice in self.graph.choices_of(state)[1:]:
            transitions.add_action(self.graph.actions[choice], self.graph.costs[choice])
            for which, name in enumerate(NAMES):
                transitions.add_cost(which, self.uses[name][choice])
            for successor, chance in enumerate(self.graph.outcomes[[choice]].toarray()[0]):
                transitions.add_outcome(successor, chance)
        return 0


def draw_case(seed):
    """A model, the settings, and the reference's costs and limits."""
    model, source = Explicit(seed), np.random.default_rng([seed, 1])
    graph, given = model.graph, {"solver": str(source.choice(SOLVERS))}
    amounts = {name: model.uses[name] for name in NAMES[: source.integers(1, 4)]}
    match source.choice(["risk", "risk", "risk", "penalty", "avoid", "max-prob"]):
        case "risk":
            costs = occupation.costs_under_risk(graph)
            amounts = dict(list(amounts.items())[1:], risk=occupation.failures(graph))
        case "penalty":
            given["penalty"] = float(source.choice([4, 500]))
            costs = graph.with_stops(graph.costs, given["penalty"])
        case "avoid":
            given["dead_ends"], costs = "avoid", graph.with_stops(graph.costs, np.inf)
        case _:
            given["dead_ends"], costs = "max-prob", occupation.failures(graph)
    limits = {}
    for name, amount in amounts.items():
        # Near the least figure, where limits bind, conflict or are only just attainable.
        lowest = occupation.least(graph, np.where(np.isinf(costs), np.inf, amount))
        lowest = 1.0 if lowest in (None, np.inf) else max(lowest, 0.0)
        room = source.choice([-0.1, 0, 0.03, 0.1, 0.3, 0.3, 1, 1, 3])
        figure = lowest * (1 + room) if lowest > 1e-9 and source.random() < 0.7 else lowest + max(room, 0)
        figure = figure if figure > 1e-9 else 0.0
        limits[name] = (amount, min(figure, 1.0) if name == "risk" else figure)
    given["budget"] = {name: figure for name, (_, figure) in limits.items() if name != "risk"}
    given["risk"] = limits["risk"][1] if "risk" in limits else None
    return model, given, costs, limits


def follow(model, policy, amounts):
    def chances_in(state):
        return {-1 if action is None else action: chance for action, chance in policy.chances(state).items()}

    return occupation.totals(model.graph, chances_in, amounts)
