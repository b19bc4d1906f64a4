"""Holds the evaluation of policies to closed forms and to dense linear algebra."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest
from graphs import GOAL, Graph, prepare, solve

from ssplan.plugins.shared.search.evaluation import evaluate_policy
from ssplan.space import SearchSpace
from ssplan.ssp import SSP


def evaluate_only_policy(graph):
    run = prepare(graph)
    run.read(graph)
    context = run.context(run.transform().objective())
    space = SearchSpace(context, context.heuristic("zero"))
    pending = space.initial_states()
    while pending:
        if space.is_fringe(state := pending.pop()):
            choice = next(iter(space.choices_of(state)), None)
            space.set_policy(state, choice)
            pending += [] if choice is None else dict(space.outcomes(choice))
    return evaluate_policy(space)


@pytest.mark.parametrize(("size", "degree", "exit_chance"), [(6, 2, 0.1), (300, 2, 0.01), (1500, 6, 1e-4)])
def test_random_chains(size, degree, exit_chance):
    """The largest fills in too much for elimination, and is left to the iteration."""
    chance = random.Random(size)
    matrix, costs, ends = np.zeros((size, size)), np.zeros(size), np.zeros((size, 2))
    actions = {}
    for state in range(size):
        leaving = [exit_chance * chance.random(), exit_chance * chance.random()]
        inside = {target: (1 - sum(leaving)) / degree for target in chance.sample(range(size), degree)}
        costs[state], ends[state], matrix[state, list(inside)] = (
            chance.random(),
            leaving,
            list(inside.values()),
        )
        actions[state] = {"a": (costs[state], inside | {GOAL: leaving[0], "dead": leaving[1]})}
    evaluation = evaluate_only_policy(Graph(actions | {"dead": {}}))
    system = np.eye(size) - matrix
    assert evaluation.value == pytest.approx(np.linalg.solve(system, costs + 500 * ends[:, 1])[0], rel=1e-9)
    assert evaluation.goal_probability == pytest.approx(np.linalg.solve(system, ends[:, 0])[0], rel=1e-9)


def test_a_random_walk_on_a_torus_is_left_to_nested_dissection():
    """Kac: a walk that has just left a cell returns after as many steps as there are others."""
    side = 150

    def cell(x, y):
        return GOAL if x % side == y % side == 0 else (x % side, y % side)

    actions = {
        (x, y): {"a": (1, {cell(x + dx, y + dy): 0.25 for dx, dy in ((0, 1), (1, 0), (0, -1), (-1, 0))})}
        for x in range(side)
        for y in range(side)
        if x or y
    }
    assert evaluate_only_policy(Graph(actions)).value == pytest.approx(side * side - 1, rel=1e-8)


def test_a_cycle_that_is_almost_never_left_keeps_its_precision():
    rare = Fraction(1, 10**6)
    actions = {step: {"a": (1, {step + 1 if step < 3 else GOAL: rare, 0: 1 - rare})} for step in range(4)}
    assert evaluate_only_policy(Graph(actions)).value == pytest.approx(1e6 + 1e12 + 1e18 + 1e24, rel=1e-12)


def test_a_large_chain_that_mixes_fast_and_is_almost_never_left():
    """Every state is left with the same chance, so the walk inside does not matter."""
    chance, size, rare = random.Random(0), 5000, 1e-18
    actions = {
        s: {"a": (1, dict.fromkeys(chance.sample(range(size), 4), 0.25) | {GOAL: rare})} for s in range(size)
    }
    assert evaluate_only_policy(Graph(actions)).value == pytest.approx(1 / rare, rel=1e-10)


def test_an_endless_loop_is_found():
    graph = Graph({"s": {"a": (1, {GOAL: 0.25, "t": 0.75})}, "t": {"a": (0, "u")}, "u": {"a": (0, "t")}})
    evaluation = evaluate_only_policy(graph)
    assert graph.states[evaluation.looping_state] in ("t", "u")
    assert (evaluation.value, evaluation.goal_probability) == (math.inf, 0.25)


class Corridor(SSP):
    """The last step may lead back to the start, which makes all of it one component."""

    def __init__(self, length):
        self.length = length

    def initial_distribution(self):
        return [(0, 1.0)]

    def is_goal(self, state):
        return state == self.length

    def expand(self, state, transitions):
        transitions.add_action(0, 1)
        transitions.add_outcome(state + 1, 1 if state + 1 < self.length else 0.5)
        transitions.add_outcome(0, 0 if state + 1 < self.length else 0.5)
        return 0


@pytest.mark.parametrize("solver", ["cg-ilao", "tvi"])
def test_a_policy_a_million_states_deep(solver):
    run = prepare(Graph({"unused": {}}), heuristic="zero", solver=solver, dead_ends="avoid", time_limit=200)
    result = run.execute(Corridor(10**6))
    assert (result.status, result.value, len(result.policy)) == ("solved", 2e6, 10**6)
    assert result.lower_bound >= 2e6 * (1 - 1e-4)


def test_goal_probability_counts_giving_up_as_failure():
    result = solve(Graph({"s": {"a": (1, {GOAL: 0.8, "dead": 0.2})}, "dead": {}}))
    assert (result.value, result.goal_probability) == pytest.approx((101, 0.8))
