"""The solve under a large penalty may shorten `max-prob` and `mcmp`, but never decides for them."""

import pytest

import ssplan
from ssplan.plugins.transforms.mcmp import MinCostMaxProb


def gamble(*tries):
    """One try, at one of these costs and chances."""
    actions = "".join(
        f"(:action try{n} :precondition (fresh) :effect "
        f"(and (not (fresh)) (increase (total-cost) {cost}) (probabilistic {chance} (won))))"
        for n, (cost, chance) in enumerate(tries)
    )
    return f"""(define (domain d) (:requirements :probabilistic-effects :action-costs)
        (:predicates (fresh) (won)) (:functions (total-cost)) {actions})
        (define (problem p) (:domain d) (:init (fresh)) (:goal (won)) (:metric minimize (total-cost)))"""


@pytest.mark.parametrize("guide", ["true", "false"])
@pytest.mark.parametrize(
    ("tries", "cost", "chance"),
    [
        ([(1, "0.5"), (7, "0.75"), (9, "0.75")], 7, 0.75),
        ([(1, "0.5"), (9, "0.50000000001")], 9, 0.50000000001),  # the penalty takes the cheaper
        ([(3, "0.000001")], 3, 1e-6),  # the penalty gives up
    ],
)
def test_safety_comes_first(tries, cost, chance, guide):
    cheapest = ssplan.solve(gamble(*tries), dead_ends=f"mcmp:guide={guide}")
    assert (cheapest.value, cheapest.goal_probability) == pytest.approx((cost, chance), rel=1e-13, abs=0)
    assert cost * (1 - 1e-4) <= cheapest.lower_bound <= cost
    likeliest = ssplan.solve(gamble(*tries), dead_ends=f"max-prob:guide={guide}")
    assert likeliest.goal_probability == pytest.approx(chance, rel=1e-4)
    assert likeliest.lower_bound <= 1 - chance + 1e-15


def test_a_guide_that_is_safest_spares_the_search_among_safest_actions(monkeypatch):
    monkeypatch.delattr(MinCostMaxProb, "_cheapest")
    assert ssplan.solve(gamble((1, "0.5"), (7, "0.75"), (9, "0.75")), dead_ends="mcmp").value == 7
