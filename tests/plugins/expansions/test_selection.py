"""Which actions each expansion brings in."""

import pytest
from graphs import GOAL, Graph, solution_of, solve

import ssplan
from ssplan.errors import PluginError
from ssplan.plugin import Plugin


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize(
    ("expansion", "admitted"),
    [("single", "a"), ("tied", "ab"), ("within", "abc"), ("within:cutoff=2", "abcd"), ("all", "abcde")],
)
def test_one_step_lookahead(expansion, admitted, plain):
    costs = {"a": 1, "b": 1, "c": 2, "d": 3, "e": 9}
    actions = {"s": {name: (cost, name) for name, cost in costs.items()}}
    graph = Graph(actions | {name: {"end": (0, GOAL)} for name in costs})
    space = solution_of(graph, expansion=expansion, plain=plain).space
    assert sorted(graph.actions[space.action(choice)] for choice in space.internal_choices(0)) == [*admitted]


@pytest.mark.parametrize(("steps", "trials", "successes"), [(100, 1, 1), (3, 7, 1)])
def test_a_trial_adds_its_whole_way_or_falls_back(steps, trials, successes):
    graph = Graph({n: {"on": (1, n + 1 if n < 9 else GOAL)} for n in range(10)})
    result = solve(graph, expansion=f"trial:steps={steps}", plain=True)
    assert (result.value, result.statistics["trials"], result.statistics["successful_trials"]) == (
        10,
        trials,
        successes,
    )


def test_a_trial_leaves_out_its_cycles():
    graph = Graph({"s": {"astray": (1, "t"), "on": (5, GOAL)}, "t": {"back": (1, "s")}})
    solution = solution_of(graph, expansion="trial", plain=True)
    assert solution.value == 5
    assert solution.space.is_fringe(graph.numbers["t"])


def test_an_expansion_that_fails_is_named():
    class Broken(ssplan.Expansion):
        def expand(self, state):
            raise KeyError("oops")

    with pytest.raises(PluginError, match="the expansion 'broken' failed: KeyError"):
        solve(
            Graph({"s": {"a": (1, GOAL)}}),
            expansion="broken",
            plugins=[Plugin("expansion", "broken", Broken)],
        )
