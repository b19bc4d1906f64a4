"""The driver steers and says when it helped, and the check only judges."""

import numpy as np
import pytest
from graphs import GOAL, Graph, prepare, random_graph, solve

import ssplan
from ssplan.plugins.checks.bounds import Bounds


def helped(result):
    return any("Policy iteration" in note for note in result.notes)


def trap():
    return Graph({"s": {"on": (0, "t")}, "t": {"on": (0, "s"), "out": (3, GOAL)}})


def slow():
    return Graph({"s": {"on": (1e-3, "t")}, "t": {"on": (1e-3, "s"), "out": (100, GOAL)}})


def test_the_result_says_when_policy_iteration_helped():
    assert not helped(solve(Graph({"s": {"a": (1, GOAL)}})))
    for graph, reason in [(trap(), "could not end"), (slow(), "stalled")]:
        result = solve(graph)
        assert helped(result) and reason in result.notes[0]
        assert result.statistics["exact_solves"] == 1


def test_each_help_can_be_switched_alone():
    assert solve(trap(), driver="gap:traps=false").status == "improper"
    assert solve(trap(), driver="gap:traps=true", plain=True).value == 3
    alone = solve(slow(), driver="gap:stalls=false")
    assert alone.value == pytest.approx(100.001) and not helped(alone)


@pytest.mark.parametrize("dead_ends", ["penalty", "avoid", "max-prob"])
def test_the_check_changes_nothing(dead_ends):
    judged = []

    class Watched(Bounds):
        def judge(self):
            before = self.snapshot()
            judged.append(super().judge())
            assert self.snapshot() == before
            return judged[-1]

        def snapshot(self):
            space = self.space
            met = np.flatnonzero(~np.isnan(space.value_array())).tolist()
            states = [
                (space.value(s), space.policy(s), space.internal_choices(s), space.is_terminal(s))
                for s in met
            ]
            return states, space.q_values, space.choice_count

    for graph in map(random_graph, range(40)):
        solve(
            graph, dead_ends=dead_ends, check="watched", plugins=[ssplan.Plugin("check", "watched", Watched)]
        )
    assert {"solved", "improper"} <= set(judged)


@pytest.mark.parametrize("solver", ["cg-ilao", "ilao", "lrtdp", "ftvi"])
def test_a_bound_at_a_limit_survives_policy_iteration(solver):
    """Policy iteration opens the gate on its way to the maze, and the solver must still see the toll road."""
    maze = {n: {"on": (1, n + 1 if n < 400 else GOAL)} for n in range(401)}
    gate = {"gate": {"enter": (1, 0), "pay": (50, GOAL)}}
    graph = Graph({"s": {"on": (1e-3, "t")}, "t": {"on": (1e-3, "s"), "out": (100, "gate")}} | gate | maze)

    class Stopping(ssplan.Heuristic):
        def estimate(self, state):
            if graph.states[state] == depth:
                self.context.monitor.stop()
                self.context.monitor.poll()
            return 0

    plugins = [ssplan.Plugin("heuristic", "stopping", Stopping, admissible_for="penalty")]
    results = []
    for depth in (20, 45, 100, 300):  # noqa: B007
        results.append(prepare(graph, solver=solver, heuristic="stopping", plugins=plugins).execute(graph))
    assert results[1].status == "interrupted"
    assert max(result.lower_bound for result in results) <= 150.001 * (1 + 1e-9)
