"""The worked examples of Schmalz and Trevizan (2026), in the order of the paper."""

from fractions import Fraction

import pytest
from graphs import GOAL, Graph, random_graph, solution_of, solve

import ssplan
from ssplan.plugin import Plugin
from ssplan.testing import exact_solution

HALF = Fraction(1, 2)


def internal_actions(solution, state):
    space, graph = solution.space, solution.space.ssp
    return {graph.actions[space.action(choice)] for choice in space.internal_choices(graph.numbers[state])}


def value_of(solution, state):
    return solution.space.value(solution.space.ssp.numbers[state])


def grid_world():
    moves = {
        1: {"N": 2, "S": 8},
        2: {"E": 3, "S": 1},
        3: {"E": GOAL},
        5: {"N": GOAL, "S": 6},
        6: {"N": 5},
        7: {"E": 6},
        8: {"N": 1, "E": 7},
    }
    return Graph(
        {
            cell: {way: (1, {ways[way]: HALF, cell: HALF} if way in ways else cell) for way in "NES"}
            for cell, ways in moves.items()
        }
    )


def test_ilao_keeps_actions_in_the_grid_world_that_cg_ilao_leaves_out():
    estimates = {1: 6, 2: 4, 3: 2, 5: 2, 6: 4, 7: 6, 8: 8}
    full = solution_of(grid_world(), estimates, solver="ilao", plain=True)
    partial = solution_of(grid_world(), estimates, plain=True)
    assert full.value == partial.value == 6
    assert internal_actions(full, 1) == internal_actions(full, 2) == {"N", "E", "S"}
    assert (internal_actions(partial, 1), internal_actions(partial, 2)) == ({"N"}, {"E"})


@pytest.mark.parametrize("stuck", [{"stay": (0, "s1")}, {}], ids=["zero-cost cycle", "no action"])
@pytest.mark.parametrize("dead_ends", ["penalty", "avoid"])
def test_a_misleading_fixed_point_is_not_the_answer(stuck, dead_ends):
    graph = Graph({"s0": {"direct": (5, GOAL), "astray": (1, "s1")}, "s1": stuck})
    result = solve(graph, dead_ends=dead_ends)
    assert (result.status, result.value, result.lower_bound) == ("solved", 5, 5)


def test_as_published_a_zero_cost_cycle_is_improper():
    graph = Graph({"s0": {"direct": (5, GOAL), "astray": (1, "s1")}, "s1": {"stay": (0, "s1")}})
    result = solve(graph, plain=True)
    assert (result.status, result.exit_code, result.value) == ("improper", 12, None)
    assert "loop forever from the state 's1'" in result.notes[0]


def test_an_inadmissible_heuristic_gives_a_suboptimal_answer_without_a_bound():
    graph = Graph(
        {
            "s0": {"up": (2, "s1"), "down": (2, "s2")},
            "s1": {"on": (2, "s3")},
            "s2": {"on": (1, "s4")},
            "s3": {"on": (2, GOAL)},
            "s4": {"on": (1, GOAL)},
        }
    )
    result = solve(graph, {"s0": 6, "s1": 4, "s2": 5, "s3": 2, "s4": 1}, admissible=False)
    assert (result.status, result.value, result.lower_bound) == ("solved", 6, None)
    assert "no lower bound" in result.notes[0]


def test_ilao_as_variable_and_constraint_generation():
    graph = Graph(
        {
            "s0": {"a": (1, {"s1": Fraction(9, 10), "s2": Fraction(1, 10)}), "b": (1, "s2"), "c": (1, "s3")},
            "s1": {"a": (2, GOAL)},
            "s2": {"a": (1, {GOAL: HALF, "s0": HALF})},
            "s3": {"a": (10, GOAL)},
        }
    )
    solution = solution_of(
        graph, {"s0": 2, "s1": 2, "s2": 1, "s3": 10}, solver="ilao", plain=True, epsilon=1e-9
    )
    assert graph.expanded == ["s0", "s2", "s1"]
    assert [value_of(solution, state) for state in ("s0", "s1", "s2")] == pytest.approx([58 / 19, 2, 48 / 19])


def test_cg_ilao_lowers_a_value():
    graph = Graph(
        {
            "s0": {"a": (1, "s1")},
            "s1": {"a": (1, "s2"), "b": (1, "s3")},
            "s2": {"a": (3, GOAL)},
            "s3": {"a": (2, GOAL)},
        }
    )
    seen = []

    class Watcher(ssplan.Expansion):
        def expand(self, state):
            seen.append(self.space.initial_value())
            return self.space.context.build("expansion", "tied", self.space).expand(state)

    estimates = {"s0": 3, "s1": 2, "s2": 1, "s3": 2}
    plugins = [Plugin("expansion", "watcher", Watcher)]
    solution = solution_of(graph, estimates, plain=True, expansion="watcher", plugins=plugins)
    assert seen == [3, 3, 3, 5]
    assert value_of(solution, "s0") == solution.value == 4


def test_cg_ilao_ends_consistent_on_the_partial_ssp_alone():
    graph = Graph(
        {
            "s0": {"a": (1, {"s3": HALF, "s1": HALF})},
            "s1": {"a": (1, "s2"), "b": (4, "s3")},
            "s2": {"a": (9, GOAL)},
            "s3": {"a": (6, GOAL)},
        }
    )
    solution = solution_of(graph, {"s0": 6, "s1": 10, "s2": 5, "s3": 0}, plain=True)
    assert value_of(solution, "s0") == solution.value == solution.lower_bound == 9
    assert internal_actions(solution, "s1") == {"b"}
    assert value_of(solution, "s1") - (1 + value_of(solution, "s2")) == 4


def creeping_chain(length, epsilon):
    actions = {0: {"chain": (1, 1), "direct": (length + 1 + epsilon, GOAL)}}
    actions |= {
        state: {"chain": (1 + 2 * epsilon / 3, state + 1 if state < length else GOAL)}
        for state in range(1, length + 1)
    }
    return Graph(actions, penalty=10**6), {state: length + 1 - state for state in actions}


def test_as_published_many_small_increases_hide_a_better_action():
    result = solve(*creeping_chain(900, 0.01), plain=True, epsilon=0.01)
    assert result.value == pytest.approx(901 + 6)
    assert result.lower_bound == pytest.approx(901.01)


@pytest.mark.parametrize("solver", ["cg-ilao", "cg-ilao:eta=0.01"])
def test_drift_is_tracked_even_without_a_gap_to_close(solver):
    result = solve(*creeping_chain(900, 0.01), solver=solver, epsilon=0.01, gap="off")
    assert result.value == pytest.approx(901.01)


@pytest.mark.parametrize("plain", [False, True])
def test_from_the_optimum_single_expansion_builds_just_the_envelope(plain):
    checked = 0
    for graph in map(random_graph, range(1, 200)):
        costs = {cost for options in graph.graph.values() for cost, _ in (options or {}).values()}
        exact = exact_solution(graph, "avoid")
        if 0 not in costs and exact.value < 1e4:
            result = solve(graph, exact.values, expansion="single", dead_ends="avoid", plain=plain)
            assert result.statistics["actions"] == result.statistics["expanded_states"] == len(result.policy)
            checked += 1
    assert checked > 20
