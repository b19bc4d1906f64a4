"""The delete relaxation's public face."""

import math

import pytest
from ground_tasks import read_ppddl

from ssplan.plugins.shared.task.exploration import DeleteRelaxation

DOOR = """
(:predicates (whole) (key) (open))
(:action fetch :precondition (whole) :effect (probabilistic 0.5 (key) 0.5 (not (whole))))
(:action unlock :precondition (key) :effect (open))
""", "(:init (whole)) (:goal (open))"  # fmt: skip


def test_hmax_and_reachability():
    ssp = read_ppddl(*DOOR)
    relaxation = DeleteRelaxation(ssp, cost_scale=3)
    ((_, _, outcomes),) = ssp.transitions(0)
    found = {(relaxation.hmax(state), relaxation.reaches_goal(state)) for state, _ in outcomes}
    assert found == {(3, True), (math.inf, False)}
    assert relaxation.hmax(0) == 6


def test_bad_arguments_are_refused():
    ssp = read_ppddl(*DOOR)
    with pytest.raises(IndexError):
        DeleteRelaxation(ssp).hmax(99)
    with pytest.raises(ValueError, match="cost_scale"):
        DeleteRelaxation(ssp, -1)
