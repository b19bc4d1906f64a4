"""A slice of the generated tasks with rewards of either sign and horizons."""

from collections import Counter

from generated.signed import faults


def test_no_answer_is_wrong_and_every_route_is_taken():
    activity = Counter()
    assert list(faults([0, 1, 2, 5, 7, 12], activity)) == []
    routes = ("GroundSSP", "Shaped", "ByPrizes", "ByState", "BySteps", "Horizon", "Discounted", "solver vi")
    assert [route for route in routes if not activity[route]] == []
