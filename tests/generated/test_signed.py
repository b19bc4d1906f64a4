"""A slice of the generated tasks with rewards of either sign and horizons."""

from collections import Counter

from generated.matrix_families import clusters
from generated.ppddl_families import errands, parcels, roads, walk
from generated.signed import faults


def test_no_answer_is_wrong_and_every_route_is_taken():
    activity = Counter()
    assert list(faults(range(5), activity, [parcels, roads, walk, errands, clusters])) == []
    routes = ("GroundSSP", "Shaped", "ByPrizes", "ByState", "BySteps", "Horizon", "Discounted", "solver vi")
    assert [route for route in routes if not activity[route]] == []
