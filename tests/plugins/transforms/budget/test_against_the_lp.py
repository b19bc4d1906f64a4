"""Random models with free cycles, dead ends and up to three limits, against the occupation-measure LP."""

import numpy as np
import pytest
import scipy.sparse as sp
from generated import occupation
from generated.reference import Graph
from hypothesis import given, settings
from hypothesis import strategies as st

import ssplan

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


def check(seed):
    model, given, costs, limits = draw_case(seed)
    amounts, figures = zip(*limits.values(), strict=True)
    result = ssplan.solve(model, gap=1e-6, **given)

    def optimum(factor):
        return occupation.least(model.graph, costs, [(use, limit * factor) for use, limit in limits.values()])

    if result.status == "unsolvable":
        assert optimum(1 - 1e-7) == np.inf
        assert (result.value, result.policy, result.deterministic) == (None, None, None)
        for name, figure in (result.least_attainable or {}).items():
            assert figure > limits[name][1]
            assert f"{name} is {figure:.8g}" in result.notes[0]
            if "conflict" not in result.notes[0]:
                alone = occupation.least(model.graph, np.where(np.isinf(costs), np.inf, limits[name][0]))
                assert figure == pytest.approx(alone, rel=1e-5)
        return result
    assert result.status == "solved"
    cost, *used = follow(model, result.policy, [costs, *amounts])
    assert result.value == pytest.approx(cost, rel=1e-9, abs=1e-12)
    assert all(total <= figure * (1 + 1e-9) for total, figure in zip(used, figures, strict=True))
    assert result.lower_bound <= optimum(1) * (1 + 1e-7) + 1e-8
    assert result.value - result.lower_bound <= 1.01e-6 * max(1, result.value)
    if (other := result.deterministic) is not None:
        cost, *used = follow(model, other["policy"], [costs, *amounts])
        assert other["value"] == pytest.approx(cost, rel=1e-9, abs=1e-12)
        assert other["value"] >= result.value
        assert all(total <= figure * (1 + 1e-9) for total, figure in zip(used, figures, strict=True))
        assert all(len(other["policy"].chances(state)) == 1 for state in other["policy"])
    return result


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**32))
def test_the_answer_is_the_lps(seed):
    check(seed)
