"""Estimates that can be worked out by hand."""

import math

import pytest
from ground_tasks import read_ppddl

from ssplan.context import Context
from ssplan.errors import UsageError
from ssplan.objective import Objective

TWO_GAMBLES = """
(:predicates (fresh-a) (fresh-b) (a) (b))
(:action try-a :precondition (fresh-a) :effect (and (not (fresh-a)) (probabilistic 0.5 (a))))
(:action try-b :precondition (fresh-b) :effect (and (not (fresh-b)) (probabilistic 0.5 (b))))
""", "(:init (fresh-a) (fresh-b)) (:goal (and (a) (b)))"  # fmt: skip
TWO_RETRIES = """
(:predicates (a) (b))
(:action try-a :effect (probabilistic 0.5 (a)))
(:action try-b :effect (probabilistic 0.25 (b)))
""", "(:init) (:goal (and (a) (b)))"  # fmt: skip
ONE_ACTION_FOR_BOTH = """
(:predicates (key) (a) (b))
(:action fetch :effect (key))
(:action open :effect (and (when (key) (a)) (when (key) (b))))
""", "(:init) (:goal (and (a) (b)))"  # fmt: skip
AVOIDABLE_RISKS = """
(:predicates (whole-a) (whole-b) (a) (b))
(:action make-a :precondition (whole-a) :effect (a))
(:action make-b :precondition (whole-b) :effect (b))
(:action rush-a :precondition (whole-a) :effect (probabilistic 0.5 (a) 0.5 (not (whole-a))))
(:action rush-b :precondition (whole-b) :effect (probabilistic 0.5 (b) 0.5 (not (whole-b))))
""", "(:init (whole-a) (whole-b)) (:goal (and (a) (b)))"  # fmt: skip

PENALTY = Objective(name="penalty", give_up_cost=500)
AVOID = Objective(name="avoid")
MAX_PROB = Objective(name="max-prob", cost_scale=0, give_up_cost=1)


def initial_estimate(task, heuristic, objective):
    ssp = read_ppddl(*task)
    return Context(ssp, objective).heuristic(heuristic).estimate(ssp.initial_distribution()[0][0])


@pytest.mark.parametrize(
    ("task", "heuristic", "objective", "expected"),
    [
        (TWO_RETRIES, "hmax", PENALTY, 1),
        (TWO_RETRIES, "lmcut", PENALTY, 2),
        (TWO_RETRIES, "roc", PENALTY, 6),
        (TWO_RETRIES, "pdb", PENALTY, 6),
        (TWO_RETRIES, "auto", AVOID, 6),
        (TWO_RETRIES, "max:of=hmax+roc", PENALTY, 6),
        (TWO_RETRIES, "lmcut", MAX_PROB, 0),
        (ONE_ACTION_FOR_BOTH, "lmcut", PENALTY, 2),
        (ONE_ACTION_FOR_BOTH, "pdb", PENALTY, 2),
        # Each action once, and giving up half of the time.
        (TWO_GAMBLES, "roc", PENALTY, 252),
        # Each half costs 251 alone, and the optimum is 376.5.
        (TWO_GAMBLES, "pdb", PENALTY, 251 + 251 * (1 - 251 / 500)),
        (TWO_GAMBLES, "pdb", MAX_PROB, 0.75),
        (TWO_GAMBLES, "roc", MAX_PROB, 0.5),
        (TWO_GAMBLES, "pdb", AVOID, math.inf),
        (TWO_GAMBLES, "roc", AVOID, math.inf),
        (AVOIDABLE_RISKS, "pdb", PENALTY, 2),
    ],
)
def test_initial_estimate(task, heuristic, objective, expected):
    assert initial_estimate(task, heuristic, objective) == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize(
    "heuristic",
    [
        "pdb:size=0",
        "auto:generator=best",
        "auto:generator=landmarks,landmarks=false",
        "auto:first_revision=-1",
        "max:of=roc+",
        "max:of=roc+nothing",
    ],
)
def test_bad_options_are_refused(heuristic):
    with pytest.raises(UsageError):
        initial_estimate(TWO_RETRIES, heuristic, PENALTY)
