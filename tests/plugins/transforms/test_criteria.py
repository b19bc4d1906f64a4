"""Hand-worked values for each way to treat dead ends."""

from fractions import Fraction

import pytest
from graphs import GOAL, Graph, solve

import ssplan

ODDS = [("some", 2), ("most", 3), ("least", 1)]


def crossing():
    return Graph(
        {
            "bank": {
                "jump": (1, {GOAL: 0.5, "lost": 0.5}),
                "swim": (10, {GOAL: 0.75, "lost": 0.25}),
                "wade": (4, {"ford": 0.75, "adrift": 0.25}),
            },
            "ford": {"on": (100, GOAL)},
            "adrift": {"drift": (1, "lost")},
            "lost": {},
        }
    )


@pytest.mark.parametrize(
    ("settings", "action", "value", "goal_probability"),
    [
        ({"penalty": 1}, None, 1, 0),
        ({"penalty": 10}, "jump", 6, 0.5),
        ({"penalty": 500}, "swim", 135, 0.75),
        ({"dead_ends": "mcmp"}, "swim", 10, 0.75),
    ],
)
def test_each_criterion_has_its_own_best_action(settings, action, value, goal_probability):
    result = solve(crossing(), **settings)
    assert result.policy.action("bank") == action
    assert (result.value, result.lower_bound, result.goal_probability) == (value, value, goal_probability)


def test_max_prob_counts_failure():
    result = solve(crossing(), dead_ends="max-prob")
    assert (result.value, result.lower_bound, result.goal_probability) == (0.25, 0.25, 0.75)


def test_avoid_is_unsolvable_without_a_sure_way():
    result = solve(crossing(), dead_ends="avoid")
    assert (result.status, result.value, result.policy) == ("unsolvable", None, None)


def test_a_loose_gap_does_not_let_mcmp_trade_safety_for_cost():
    graph = Graph(
        {
            "s": {
                "cheap": (1, {GOAL: Fraction(1, 2) - Fraction(1, 10**9), "dead": Fraction(500000001, 10**9)}),
                "safe": (50, {GOAL: 0.5, "dead": 0.5}),
            },
            "dead": {},
        }
    )
    assert solve(graph, dead_ends="mcmp", gap=0.5).policy.action("s") == "safe"


def test_under_mcmp_the_faintest_hope_is_no_dead_end():
    rare = Fraction(1, 10**6)
    steps = {n: {"try": (1, {n + 1 if n < 3 else GOAL: rare, "dead": 1 - rare})} for n in range(4)}
    result = solve(Graph(steps | {"dead": {}}), dead_ends="mcmp")
    assert (result.value, result.goal_probability) == pytest.approx((1.000001, 1e-24), rel=1e-9, abs=0)


def test_a_penalty_that_caps_the_cost_is_pointed_out():
    capped = solve(Graph({"s": {"on": (400, "t")}, "t": {"on": (400, GOAL)}}))
    assert capped.value == 500
    assert "larger --penalty" in capped.notes[0]


def test_giving_up_in_true_dead_ends_gets_no_note():
    pit = {"t": {"on": (1, "u")}, "u": {"on": (1, "t")}}
    assert solve(Graph({"s": {"a": (1, {GOAL: 0.9, "t": 0.1})}} | pit)).notes == ()


@pytest.mark.parametrize("rare", [1e-5, 1e-12, 1e-30])
def test_max_prob_tells_rare_successes_apart_and_rare_failures_too(rare):
    def gamble(event, other):
        return Graph(
            {"s": {name: (1, {event: n * rare, other: 1 - n * rare}) for name, n in ODDS}, "dead": {}}
        )

    success = solve(gamble(GOAL, "dead"), dead_ends="max-prob")
    assert (success.policy["s"], success.goal_probability) == ("most", pytest.approx(3 * rare, abs=0))
    failure = solve(gamble("dead", GOAL), dead_ends="max-prob")
    assert failure.policy["s"] == "least"
    assert (failure.value, failure.lower_bound) == pytest.approx((rare, rare), abs=0)


@pytest.mark.parametrize("leak", [1e-10, 1e-13, 1e-15, 1e-25])
@pytest.mark.parametrize("leaking", ["a", "b"])
def test_mcmp_does_not_rest_in_a_cycle_that_leaks(leak, leaking):
    def step(here, there):
        return (0, {there: 1 - leak, "dead": leak} if here == leaking else there)

    gamble = (10, {GOAL: 0.5, "dead": 0.5})
    graph = Graph({"a": {"out": step("a", "b"), "try": gamble}, "b": {"back": step("b", "a")}, "dead": {}})
    result = solve(graph, dead_ends="mcmp")
    assert (result.value, result.lower_bound, result.goal_probability) == (10, 10, 0.5)


@pytest.mark.parametrize("dead_ends", ["penalty", "avoid", "max-prob", "mcmp"])
def test_a_goal_that_cannot_be_reached_is_pointed_out(dead_ends):
    def notes(end):
        graph = Graph(
            {"s": {"on": (1, "t")}, "t": {"on": (1, {"s": 0.5, "dead": 0.25, end: 0.25})}, "dead": {}}
        )
        return [note for note in solve(graph, dead_ends=dead_ends).notes if "No goal can be reached" in note]

    assert len(notes("t")) == 1
    assert notes(GOAL) == []


@pytest.mark.filterwarnings("error")
def test_only_the_default_penalty_raises_a_warning():
    priced = ssplan.Matrices([[[0, 1], [0, 1]]], costs=[[1200], [0]], initial=0)
    with pytest.warns(ssplan.PenaltyWarning, match="500 caps"):
        assert ssplan.solve(priced).value == 500
    assert ssplan.solve(priced, penalty=500).value == 500
    assert ssplan.solve(priced, dead_ends="avoid").value == 1200
