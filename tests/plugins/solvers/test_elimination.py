"""Action elimination, and the check's hold on it."""

import pytest
from graphs import GOAL, Graph, solve

import ssplan
from ssplan.plugin import Plugin


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("solver", ["ilao:eliminate=true", "cg-ilao:eliminate=true", "ftvi"])
def test_an_action_that_costs_more_than_a_known_policy_goes(solver, plain):
    graph = Graph({"s": {"near": (1, GOAL), "far": (5, "t")}, "t": {"on": (1, GOAL)}})
    result = solve(graph, solver=solver, expansion="all", plain=plain)
    assert (result.value, result.statistics["eliminated_actions"], result.statistics["actions"]) == (1, 1, 1)


def test_the_check_restores_an_action_that_was_wrongly_eliminated():
    revised = []

    class Rash(ssplan.Solver):
        def solve(self, epsilon):
            if not revised:
                self.space.admit_all(0)
                self.space.eliminate(0, min(self.space.choices_of(0), key=self.space.cost))
            self.space.backup(0)
            return True

        def revise(self, violations):
            revised.extend(violations)

    graph = Graph({"s": {"best": (1, GOAL), "worse": (5, GOAL)}})
    run_plain = solve(graph, solver="rash", plugins=[Plugin("solver", "rash", Rash)], plain=True)
    assert (run_plain.value, run_plain.lower_bound, revised) == (5, 1, [])

    graph = Graph({"s": {"best": (1, GOAL), "worse": (5, "dead")}, "dead": {}}, penalty=20)
    result = solve(graph, {"dead": 20}, solver="rash", plugins=[Plugin("solver", "rash", Rash)])
    assert (result.value, result.policy.action("s"), revised) == (1, "best", [0])


def test_a_change_of_policy_shows_even_if_the_new_choice_takes_the_old_one_s_number():
    """In the sweep that converges, `slow` passes `lure` and is eliminated. Beyond `lure` lies a fringe."""
    start = {"slow": (1, "t"), "sure": (4.99992, GOAL), "lure": (4.9999, "u")}
    graph = Graph({"s": start, "t": {"try": (2, {GOAL: 0.5, "t": 0.5})}, "u": {"on": (100, GOAL)}})
    assert solve(graph, solver="ilao:eliminate=true", plain=True).value == 4.99992
