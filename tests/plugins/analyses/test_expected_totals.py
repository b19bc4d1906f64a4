"""What a result says beside its value, where a goal earns, a run is empty or a name is taken."""

import numpy as np
import pytest

import ssplan

TRIES = """(define (domain d) (:requirements :rewards) (:predicates (done) (broken))
  (:action try :precondition (not (broken))
    :effect (and (decrease (reward) 2) (probabilistic 0.25 (done) 0.25 (broken)))))
(define (problem p) (:domain d) (:goal (done)) (:goal-reward 10) (:metric maximize ({metric})))"""
# From the state 0, action 0 leads to 1 and back, and action 1 to the goal.
LOOP = np.array([[[0, 1, 0], [1, 0, 0], [0, 0, 1]], [[0, 0, 1]] * 3])


@pytest.mark.parametrize(
    ("metric", "settings", "value", "cost"),
    [
        ("goal-achieved", {}, 0.5, 0),
        ("goal-achieved", {"horizon": 1}, 0.25, 0),
        ("reward", {}, 1, 4),
        ("reward", {"horizon": 1}, 0.5, 2),
        ("reward", {"discount": 0.5}, 2 / 3, 8 / 3),
        ("reward", {"risk": 0.5}, 1, 4),
    ],
)
def test_the_expected_cost_is_that_of_the_actions_without_the_goals_reward(metric, settings, value, cost):
    result = ssplan.solve(TRIES.format(metric=metric), costs="metric", **settings)
    assert result.value == pytest.approx(value)
    assert result.expected == result.policy.evaluate().expected == pytest.approx({"cost": cost})


def test_a_resource_named_cost_does_not_hide_the_cost():
    model = ssplan.Matrices(LOOP, initial=0, goals=[2], resources={"cost": np.full((3, 2), 5)})
    assert ssplan.solve(model, budget={"cost": 6}).expected == {"cost": 1, "cost (resource)": 5}


def test_corners_and_the_deterministic_policy_have_a_goal_probability_where_actions_earn():
    rewards, fuel = np.array([[1, 0], [-1, 1], [0, 0]]), np.array([[1, 0], [1, 0], [0, 0]])
    model = ssplan.Matrices(LOOP, rewards=rewards, initial=0, resources={"fuel": fuel})
    corners = ssplan.tradeoff(model, against="fuel").corners
    assert [(each.amount, each.goal_probability) for each in corners] == [(0, 1), (1, 1)]
    assert ssplan.solve(model, budget={"fuel": 0.5}).deterministic["goal_probability"] == 1


@pytest.mark.parametrize(("start", "settings", "value"), [(2, {}, 0), (0, {"horizon": 0}, 500)])
def test_a_budget_is_kept_by_a_python_model_that_takes_no_step(start, settings, value):
    class Walk(ssplan.Model):
        def initial_state(self):
            return start

        def is_goal(self, state):
            return state == 2

        def actions(self, state):
            return ["step"]

        def outcomes(self, state, action):
            return {state + 1: 1}

        def resources(self, state, action):
            return {"fuel": 1}

    result = ssplan.solve(Walk(), budget={"fuel": 1}, penalty=500, **settings)
    assert (result.value, result.expected["fuel"]) == (value, 0)


@pytest.mark.parametrize(("goals", "values"), [(None, [0, 0, 0]), ([2], [7, 7, 0])])
def test_the_arrays_under_a_horizon_of_0_have_what_the_end_adds(goals, values):
    model = ssplan.Matrices(LOOP, costs=np.ones((3, 2)), goals=goals)
    found, actions = ssplan.solve(model, horizon=0, penalty=7).policy.arrays()
    assert (found.tolist(), actions.tolist()) == (values, [-1] * 3)
