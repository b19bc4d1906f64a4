"""Objectives, wrappers and a solver's own data, as an outside package uses them."""

import pickle

import attrs
import pytest
from command_line import DELIVERY
from graphs import GOAL, Graph, random_graph, solve

import ssplan
from ssplan.plugins import shared
from ssplan.testing import exact_solution


def transform(**objective):
    class Stated(ssplan.Transform):
        def objective(self):
            return ssplan.Objective(name="penalty", **objective)

    return Stated


class Roads(ssplan.SSP):
    def __init__(self):
        self.cost_names = ("fuel", "tolls")

    def initial_distribution(self):
        return [(0, 1.0)]

    def is_goal(self, state):
        return state == 1

    def expand(self, state, transitions):
        for action, (time, fuel) in enumerate([(1, 10), (4, 2)]):
            transitions.add_action(action, time)
            transitions.add_cost(0, fuel)
            transitions.add_outcome(1, 1)
        return 0


def test_an_objective_weighs_several_costs():
    assert ssplan.solve(Roads(), dead_ends=transform(weights={"fuel": 0.25})).value == 3.5
    assert ssplan.solve(Roads(), dead_ends=transform(weights={"fuel": 1}, cost_scale=0)).value == 2
    with pytest.raises(ssplan.UsageError, match="'feul'"):
        ssplan.solve(Roads(), dead_ends=transform(weights={"feul": 1}))


def test_an_objective_states_the_user_s_units():
    success = transform(cost_scale=0, give_up_cost=1, maximises=True, offset=-1)
    result = ssplan.solve(Graph({"s": {"a": (1, {GOAL: 0.75, "dead": 0.25})}, "dead": {}}), dead_ends=success)
    assert (result.value, result.upper_bound, result.maximises) == (0.75, 0.75, True)


@pytest.mark.parametrize(("scale", "optimum"), [(0.5, 1.25), (1, 2.5), (4, 10)])
def test_a_function_heuristic_is_scaled_with_the_objective(scale, optimum):
    graph = Graph({"s": {"direct": (3, GOAL), "round": (0.5, "t")}, "t": {"on": (2, GOAL)}})
    criterion = transform(cost_scale=scale, give_up_cost=500)
    result = ssplan.solve(graph, heuristic={"s": 0, "t": 2}.__getitem__, admissible=True, dead_ends=criterion)
    assert (result.value, result.lower_bound) == (optimum, optimum)


class Identity(ssplan.Wrapper):
    pass


class Subsidy(ssplan.Wrapper):
    def expand(self, state, transitions):
        for action, cost, outcomes in self.parent.transitions(state):
            transitions.add_action(action, cost / 100)
            for outcome in outcomes:
                transitions.add_outcome(*outcome)
        return 0


class BoundedSubsidy(Subsidy):
    def carry_bound(self, state, bound):
        return bound / 100


@pytest.mark.parametrize("heuristic", ["auto", "lmcut", "max"])
def test_heuristics_work_through_a_wrapper(heuristic):
    def run(*wrappers):
        return ssplan.solve(DELIVERY, wrappers=list(wrappers), heuristic=heuristic, dead_ends="avoid")

    bare, same, blind, guided = run(), run(Identity), run(Subsidy), run(Identity, BoundedSubsidy)
    assert (same.value, same.initial_heuristic) == (bare.value, bare.initial_heuristic)
    assert (blind.value, blind.initial_heuristic) == (pytest.approx(0.295), 0)
    assert (guided.value, guided.initial_heuristic * 100) == pytest.approx((0.295, bare.initial_heuristic))
    start = {"(at depot)", "(loaded)"}
    assert pickle.loads(pickle.dumps(guided)).policy[start] == bare.policy[start]


class Bracketing(ssplan.Solver):
    """Interval iteration on the toolkit, which remembers each choice's action across renumbering."""

    def solve(self, epsilon):
        space = self.space
        upper, actions = space.upper_bounds(), space.choice_data(-1)
        while not space.pause_due():
            states = [state for component in shared.components(space, whole=True) for state in component]
            fringe = [state for state in states if space.is_fringe(state)]
            for state in fringe:
                choices = space.choices_of(state)
                for choice in choices:
                    actions[choice] = space.action(choice)
                space.open(state)
                while len(space.internal_choices(state)) < len(choices):
                    space.admit(state, choices[-1])
            for state in states:
                for choice in space.internal_choices(state):
                    assert actions[choice] == space.action(choice)
                    upper[state] = min(upper[state], space.q_value(choice, upper))
                assert space.value_function[state] <= upper[state] * (1 + 1e-9)
            residual, changed = shared.sweep(space, states)
            if not (fringe or changed or residual > epsilon):
                return True
        return False


def test_a_solver_on_the_toolkit_keeps_its_own_data():
    plugins = [ssplan.Plugin("solver", "bracketing", Bracketing)]
    for graph in map(random_graph, range(15)):
        result = solve(graph, solver="bracketing", plugins=plugins)
        assert result.value == pytest.approx(exact_solution(graph).value, rel=1e-4, abs=1e-4)


def test_an_evolved_objective_follows_its_fields():
    free = ssplan.Objective(name="max-prob", cost_scale=0, give_up_cost=1)
    assert free.is_probability and not attrs.evolve(free, cost_scale=1).is_probability


def test_an_evolved_policy_stays_whole_under_symmetry():
    task = """(define (domain d) (:predicates (tried ?x) (ok ?x))
      (:action try :parameters (?x) :precondition (not (tried ?x))
        :effect (and (tried ?x) (probabilistic 0.5 (ok ?x))))
      (:action fix :parameters (?x) :precondition (forall (?y) (tried ?y)) :effect (ok ?x)))
    (define (problem p) (:objects a b c) (:goal (forall (?x) (ok ?x))))"""
    result = ssplan.solve(task)
    policy = result.policy
    assert "symmetry" in result.statistics["reductions"]
    copy = attrs.evolve(policy, actions=policy.actions, state_values=policy.state_values)
    assert [(copy[s], copy.value(s)) for s in policy] == [(policy[s], policy.value(s)) for s in policy]
    assert len(attrs.asdict(policy, recurse=False)["states"]) == len(policy)
