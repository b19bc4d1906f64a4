"""Landmarks see probabilities, and are lower bounds in every state, whichever they were found for."""

from functools import partial

import numpy as np
import pytest
from ground_tasks import OBJECTIVES, assert_lower_bound, solved_ppddl_task, solved_task

import ssplan
from ssplan.plugins.heuristics.auto._landmark_generator import LandmarkGenerator
from ssplan.plugins.heuristics.operator_counting._regrouped import RegroupedOperatorCounting
from ssplan.plugins.heuristics.pdbs._max_lookup import MaxLookup
from ssplan.plugins.shared.task.analysis import TaskAnalysis

# Any plane will do. Two of a flight's outcomes arrive, so it takes 1 / (0.1 + 0.15) = 4 tries.
PLANES = """
(define (domain planes) (:predicates (there ?p) (late ?p) (delivered))
  (:action fly :parameters (?p) :effect (probabilistic 0.1 (there ?p) 0.15 (and (there ?p) (late ?p))))
  (:action unload :parameters (?p) :precondition (there ?p) :effect (delivered)))
(define (problem parcel) (:domain planes) (:objects a b c) (:init) (:goal (delivered)))
"""


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("solve", [solved_task, solved_ppddl_task])
def test_partitions_and_the_program_are_lower_bounds(solve, objective):
    rows = 0
    for seed in range(150 if solve is solved_task else 50):
        solved = solve(seed, objective)
        context, states = solved.context, list(solved.values)
        if not states:
            continue
        analysis = TaskAnalysis(context.task, context.monitor)
        generator = LandmarkGenerator(context, partial(RegroupedOperatorCounting, context, analysis))
        facts, made = context.ssp.state_facts(states), []
        for aim in range(min(len(states), 4)):
            made += [*generator.partitions(np.roll(facts, aim, axis=0)), generator.renew(facts)]
        rows += len(generator.counting.landmarks)
        for estimator in (MaxLookup(context, made), generator.counting):
            for state, estimate in zip(states, estimator.values(facts), strict=True):
                assert_lower_bound(estimate, solved, state)
    assert rows > 0 or objective == "max-prob"


@pytest.mark.parametrize(
    ("choice", "penalty", "estimate"),
    [
        ("generator=landmarks", 500, 5),
        ("generator=landmarks", 3, 3),
        ("generator=risk", 500, 1),
    ],
)
def test_a_landmark_counts_the_expected_tries(tmp_path, choice, penalty, estimate):
    problem = tmp_path / "planes.pddl"
    problem.write_text(PLANES)
    result = ssplan.solve(problem, heuristic=f"auto:first_revision=0,{choice}", penalty=penalty)
    assert result.value == pytest.approx(min(5, penalty))
    assert result.initial_heuristic == pytest.approx(estimate)


def test_landmarks_can_be_switched_off(tmp_path):
    problem = tmp_path / "planes.pddl"
    problem.write_text(PLANES)
    for wanted in (True, False):
        statistics = ssplan.solve(problem, heuristic=f"auto:first_revision=0,landmarks={wanted}").statistics
        assert (statistics["landmarks_partitions"] > 0) == (statistics["landmark_lp_solves"] > 0) == wanted
