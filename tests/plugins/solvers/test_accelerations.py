"""Each acceleration can be switched alone, changes the work, and changes no value."""

from functools import cache

import pytest
from graphs import random_graph, solve

import ssplan
from ssplan.testing import exact_solution

SHARED = ["self_loops", "twins", "monotone"]
OPTIONS = {
    "cg-ilao": [*SHARED, "sticky", "labels", "eager", "lazy", "dive"],
    "ilao": [*SHARED, "sticky", "labels"],
    "lrtdp": [*SHARED, "sticky"],
    "tvi": SHARED,
    "ftvi": SHARED,
}
GRAPHS = [graph for graph in map(random_graph, range(120)) if exact_solution(graph).value > 1]
EACH = [(solver, option) for solver, options in OPTIONS.items() for option in options]


@pytest.mark.parametrize(("solver", "option"), EACH)
def test_switching_one_keeps_the_optimum(solver, option):
    for graph in map(random_graph, range(20)):
        optimum = exact_solution(graph).value
        assert solve(graph, solver=f"{solver}:{option}=false").value == pytest.approx(
            optimum, rel=1e-4, abs=1e-4
        )
        alone = solve(graph, solver=f"{solver}:{option}=true", plain=True)
        assert alone.lower_bound <= optimum * (1 + 1e-9)


@cache
def work(solver):
    results = [
        solve(
            graph,
            exact_solution(graph).values | dict.fromkeys(list(graph.graph)[::2], 0),
            quick=0,
            solver=solver,
        )
        for graph in GRAPHS
    ]
    return [(result.statistics["q_values"], result.statistics["heuristic_calls"]) for result in results]


@pytest.mark.parametrize("option", OPTIONS["cg-ilao"])
def test_switching_one_off_changes_the_work(option):
    assert work(f"cg-ilao:{option}=false") != work("cg-ilao")


def test_the_result_says_which_algorithm_ran():
    def algorithm(**settings):
        return solve(random_graph(1), **settings).statistics["algorithm"]

    assert algorithm() == algorithm(solver="cg-ilao:eager=true", plain=True) == "eager-cg-ilao"
    for settings in ({"plain": True}, {"admissible": False}, {"solver": "cg-ilao:eta=1"}):
        assert algorithm(**settings) == "cg-ilao"
    assert algorithm(solver="cg-ilao:eager=false") == "cg-ilao"
    with pytest.raises(ssplan.UsageError, match=r"published CG-iLAO. has no option 'dive'"):
        algorithm(solver="cg-ilao:eager=false,dive=true")
