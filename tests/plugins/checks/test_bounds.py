"""The check must stand up to solvers and heuristics that are slow, sloppy or wrong."""

import math
from fractions import Fraction

import pytest
from graphs import GOAL, Graph, prepare, random_graph, solve

import ssplan
from ssplan.errors import InputError, PluginError
from ssplan.plugin import Plugin
from ssplan.testing import exact_solution

RARE = Fraction(1, 10**6)


def solve_with(solver, graph, **settings):
    return solve(graph, solver="mine", plugins=[Plugin("solver", "mine", solver)], **settings)


def boaster(claim):
    class Boaster(ssplan.Solver):
        """Takes the first action everywhere, and claims any values."""

        def solve(self, epsilon):
            pending, seen = self.space.initial_states(), set()
            while pending:
                state = pending.pop()
                if state not in seen and not self.space.is_terminal(state):
                    seen.add(state)
                    self.space.set_policy(state, next(iter(self.space.choices_of(state)), None))
                    self.space.set_value(state, claim)
                    if (choice := self.space.policy(state)) is not None:
                        pending += dict(self.space.outcomes(choice))
            return True

    return Boaster


@pytest.mark.parametrize("claim", [0, 2.5, 1e4, math.inf])
@pytest.mark.parametrize("dead_ends", ["penalty", "avoid", "max-prob"])
@pytest.mark.parametrize("gap", [1e-4, "off"])
def test_a_solver_s_word_is_never_taken(claim, dead_ends, gap):
    for graph in map(random_graph, range(25)):
        optimum = exact_solution(graph, dead_ends).value
        result = solve_with(boaster(claim), graph, dead_ends=dead_ends, gap=gap)
        assert result.status == ("solved" if optimum < math.inf else "unsolvable")
        if result.status == "solved":
            assert result.lower_bound <= optimum * (1 + 1e-9) <= result.value * (1 + 2e-9)
            assert gap == "off" or result.value == pytest.approx(optimum, rel=1e-4, abs=1e-4)


def test_a_solver_that_leaves_its_policy_open_is_blamed():
    class Idle(ssplan.Solver):
        def solve(self, epsilon):
            return True

    with pytest.raises(PluginError, match=r"solver 'mine' .* no action for the state 's'"):
        solve_with(Idle, Graph({"s": {"a": (1, GOAL)}}))


def test_a_heuristic_that_overestimates_is_blamed():
    graph = Graph({"s": {"a": (1, "t")}, "t": {"a": (1, GOAL)}})
    with pytest.raises(
        PluginError, match=r"'table' claims to be admissible, but estimates 7 for the state 't'"
    ):
        solve(graph, {"t": 7})


def slow_loop():
    """Values creep up by less than ε a sweep, so the loop looks cheap. It costs 20."""
    step = Fraction(1, 10**5)
    return Graph(
        {
            "s": {"loop": (step, "t"), "direct": (5, GOAL)},
            "t": {"back": (step, {"s": 1 - RARE, GOAL: RARE})},
        }
    )


def test_a_small_residual_shows_in_the_bounds():
    result = solve(slow_loop(), plain=True)
    assert result.value == pytest.approx(20)
    assert result.lower_bound < 1


@pytest.mark.parametrize("solver", ["cg-ilao", "ilao", "lrtdp", "vi"])
def test_the_gap_is_closed(solver):
    result = solve(slow_loop(), solver=solver)
    assert (result.value, result.lower_bound) == pytest.approx((5, 5), rel=1e-4)


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("solver", ["cg-ilao", "ilao", "lrtdp", "vi", "tvi", "ftvi", "lp"])
def test_a_dead_end_that_is_a_cycle(solver, plain):
    pit = {"t": {"on": (1, "u")}, "u": {"on": (1, "t")}}
    settings = {"solver": solver, "plain": plain, "dead_ends": "avoid"}
    risky = {"a": (1, {GOAL: 0.99, "t": 0.01})}
    assert solve(Graph({"s": risky} | pit), **settings).exit_code == 11
    assert solve(Graph({"s": risky | {"b": (10**7, GOAL)}} | pit), **settings).value == 10**7


def test_a_trap_is_left_by_an_action_that_was_left_out():
    graph = Graph({"s": {"on": (0, "t")}, "t": {"on": (0, "s"), "out": (3, "u")}, "u": {"on": (4, GOAL)}})
    result = solve(graph, expansion="single")
    assert (result.value, result.lower_bound, result.policy.action("t")) == (7, 7, "out")


def test_a_long_lucky_streak_is_worth_waiting_for_when_steps_are_free():
    streak = {n: {"toss": (0, {n + 1 if n < 80 else GOAL: 0.5, "s": 0.5})} for n in range(81)}
    start = {"wait": (0, "idle"), "gamble": (0, {GOAL: 0.5, "dead": 0.5}), "toss": (0, 0)}
    result = solve(Graph({"s": start, "idle": {"back": (0, "s")}, "dead": {}} | streak))
    assert (result.value, result.lower_bound) == (0, 0)


def test_a_limit_keeps_the_best_bound_so_far():
    graph = Graph({n: {"on": (1, n + 1 if n < 400 else GOAL)} for n in range(401)})

    class Stopping(ssplan.Heuristic):
        def estimate(self, state):
            if state == 300:
                self.context.monitor.stop()
                self.context.monitor.poll()
            return 0

    plugins = [Plugin("heuristic", "stopping", Stopping, admissible_for=("penalty",))]
    result = prepare(graph, heuristic="stopping", plugins=plugins).execute(graph)
    assert (result.status, result.value) == ("interrupted", None)
    assert 100 < result.lower_bound <= 300


def test_costs_past_the_range_of_doubles_are_refused():
    graph = Graph({"s": {"a": (1e308, "t")}, "t": {"a": (1e308, "u")}, "u": {"a": (1e308, GOAL)}})
    with pytest.raises(InputError, match="too large"):
        solve(graph, dead_ends="avoid")
