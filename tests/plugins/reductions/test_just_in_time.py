import os
import random

import pytest
from ground_tasks import OBJECTIVES, REGISTRY, exact_values, state_space

import ssplan
from ssplan.run import Run
from ssplan.settings import Settings
from ssplan.source import Source

SEEDS = range(*map(int, os.environ.get("SSPLAN_TEST_SEEDS", "0:30").split(":")))


def cranes(seed):
    """Two cranes on random rails, and jobs that need one or both in some place, and may fail."""
    source, places = random.Random(seed), range(4)

    def action(wanted, effect):
        cost = f"(increase (total-cost) {source.choice([0, 1, 2, 5])})"
        return (
            f"(:action a{source.getrandbits(40)} :precondition (and {wanted}) :effect (and {effect} {cost}))"
        )

    def cranes_placed(chance):
        return " ".join(f"(at {c} p{source.choice(places)})" for c in "xy" if source.random() < chance)

    actions = [
        action(f"(at {c} p{start})", f"(not (at {c} p{start})) (at {c} p{end})")
        for c in "xy"
        for start in places
        for end in places
        if start != end and source.random() < 0.5
    ]
    for stage in [0, 1, 2, *source.choices(range(3), k=3)]:
        outcomes = f"1/2 (done{stage + 1}) 1/4 (not (done{source.randint(source.random() < 0.8, 3)}))"
        actions.append(action(f"(done{stage}) {cranes_placed(0.6)}", f"(probabilistic {outcomes})"))
    return f"""(define (domain cranes) (:constants x y p0 p1 p2 p3) (:functions (total-cost))
      (:predicates (at ?c ?p) (done0) (done1) (done2) (done3)) {" ".join(actions)})
    (define (problem p) (:init (done0) (at x p0) (at y p1)) (:goal (and (done3) {cranes_placed(0.3)}))
      (:metric minimize (total-cost)))"""


def values(text, reductions, objective):
    ssp = Run(Settings(reductions=reductions), REGISTRY).read(Source(problem=text))
    space = state_space(ssp)
    exact = exact_values(space, objective)
    return {ssp.state_label(state): exact[state] for state in space}


def test_every_state_keeps_its_value():
    smaller = 0
    for seed in SEEDS:
        objective = list(OBJECTIVES.values())[seed % len(OBJECTIVES)]
        whole, left = (values(cranes(seed), names, objective) for names in ("none", "just-in-time"))
        assert left == pytest.approx({state: whole[state] for state in left}, rel=1e-7, abs=1e-7), seed
        smaller += len(left) < len(whole)
    assert smaller > len(SEEDS) / 3


def test_a_more_expensive_way_is_kept_under_a_budget():
    text = """(define (domain d) (:predicates (here) (there)) (:functions (total-cost) (fuel))
      (:action fly :precondition (here)
        :effect (and (not (here)) (there) (increase (total-cost) 1) (increase (fuel) 5)))
      (:action walk :precondition (here) :effect (and (not (here)) (there) (increase (total-cost) 3))))
    (define (problem p) (:init (here)) (:goal (there)) (:metric minimize (total-cost)))"""
    assert "just-in-time" in ssplan.solve(text).statistics["reductions"]
    assert ssplan.solve(text, budget={"fuel": 0}).value == pytest.approx(3)
