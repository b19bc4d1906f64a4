import dataclasses
import math

import pytest

import ssplan
from ssplan.testing import CRITERIA, exact_solution, generate_task


class FromGraph(ssplan.Model):
    def __init__(self, task):
        self.task = task

    def initial_distribution(self):
        return self.task.initial

    def is_goal(self, state):
        return self.task.graph[state] is None

    def actions(self, state):
        return self.task.graph[state]

    def outcomes(self, state, action):
        return self.task.graph[state][action][1].items()

    def cost(self, state, action):
        return self.task.graph[state][action][0]


@pytest.mark.parametrize("criterion", CRITERIA)
def test_values_are_exact(criterion):
    for seed in range(25):
        exact = exact_solution(task := generate_task(seed), criterion)
        result = ssplan.solve(FromGraph(task), dead_ends=criterion, penalty=task.penalty)
        if exact.value == math.inf:
            assert result.status == "unsolvable"
        elif exact.least_loss > 1e-7:
            assert result.value == pytest.approx(float(exact.value), rel=1e-4, abs=1e-4), seed


@dataclasses.dataclass(frozen=True)
class Purse:
    coins: int
    tags: frozenset = frozenset({"a", 'say "hi"'})


class Saver(ssplan.Model):
    """Take 1 for ever, or cash in 6 and stop."""

    largest_reward = 6

    def initial_state(self):
        return Purse(0)

    def is_goal(self, state):
        return state.coins < 0

    def actions(self, state):
        return ["save", ("cash", "in")]

    def outcomes(self, state, action):
        return [(Purse((state.coins + 1) % 3 if action == "save" else -1), 0.5)] * 2

    def reward(self, state, action):
        return 1 if action == "save" else 6


@pytest.mark.parametrize(("discount", "value", "action"), [(0.5, 6, ("cash", "in")), (0.999, 1000, "save")])
def test_a_goal_earns_nothing_and_no_penalty_caps_the_value(tmp_path, discount, value, action):
    result = ssplan.solve(Saver(), discount=discount, policy=tmp_path / "p.json")
    assert (result.value, result.upper_bound) == pytest.approx((value, value), rel=1e-4)
    assert (result.maximises, result.goal_probability, result.config["heuristic"]) == (True, None, "zero")
    policy = ssplan.load_policy(tmp_path / "p.json", Saver())
    assert policy[Purse(0)] == result.policy[Purse(0)] == action
    assert policy.simulate(2).mean == pytest.approx(value)
    assert 'say \\"hi\\"' in policy.to_dot()


def test_a_heuristic_function_is_in_the_users_terms():
    result = ssplan.solve(Saver(), discount=0.9, heuristic=lambda purse: 12, admissible=True)
    assert (result.initial_heuristic, result.value) == pytest.approx((12, 10))
    with pytest.raises(ssplan.PluginError, match="lambda"):
        ssplan.solve(Saver(), discount=0.9, heuristic=lambda purse: 1, admissible=True)


def test_a_state_without_actions_earns_nothing_under_a_discount():
    class Stuck(Saver):
        def is_goal(self, state):
            return False

        def actions(self, state):
            return super().actions(state) if state.coins >= 0 else []

    result = ssplan.solve(Stuck(), discount=0.5)
    assert (result.value, result.policy[Purse(-1)]) == (pytest.approx(6), None)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"largest_reward": 5}, "the reward is 6; set largest_reward"),
        ({"reward": lambda *_: math.nan}, "no finite number"),
        ({"cost": lambda *_: 1}, "both cost and reward"),
        ({"outcomes": lambda *_: {Purse(1): 0.9}}, r"action 'save' in the state Purse\(coins=0.*sum to 0.9"),
        ({"outcomes": lambda *_: {Purse(1): -1, Purse(2): 2}}, "is -1"),
        ({"outcomes": lambda *_: [([], 1)]}, "unhashable"),
        ({"actions": lambda *_: [None]}, "giving up"),
        ({"is_goal": lambda *_: 1 / 0}, "goal test.*ZeroDivisionError"),
        ({"initial_state": ssplan.Model.initial_state}, "define initial_state"),
    ],
)
def test_faults_are_named(changes, message):
    with pytest.raises(ssplan.InputError, match=message):
        ssplan.solve(type("Faulty", (Saver,), changes)(), discount=0.9)


def test_a_cycle_that_earns_needs_a_discount():
    with pytest.raises(ssplan.InputError, match=r"(?s)earns for ever.*save earns 1.*--discount"):
        ssplan.solve(Saver())
