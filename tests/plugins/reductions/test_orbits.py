"""A folded SSP offers each state all that the whole one does, with fewer actions."""

import itertools
import random

import numpy as np
import pytest
from ppddl_tasks import Generator
from reducible_tasks import lamps

import ssplan
from ssplan.ground import GroundSSP
from ssplan.plugins.formats.ppddl import read
from ssplan.source import Source


def offers(ssp, folded, facts):
    """The distinct pairs of a cost and a distribution over orbits."""
    found = set()
    for _, cost, outcomes in ssp.transitions(ssp.state_of(facts)):
        chances = {}
        for successor, probability in outcomes:
            orbit = folded.state_of(ssp.state_facts(successor))
            chances[orbit] = chances.get(orbit, 0) + probability
        found.add((round(cost, 9), frozenset((orbit, round(p, 9)) for orbit, p in chances.items())))
    return found


def test_the_actions_that_are_left_do_all_that_the_others_do():
    spared = 0
    for seed in range(60):
        task = read(Source(problem=Generator(seed, alike=True).text(), costs="total-cost"))
        if not len(task.interchangeable):
            continue
        whole, folded = GroundSSP(task), GroundSSP(task, fold=True)
        for state in itertools.takewhile(lambda state, ssp=folded: state < ssp.registry.size, range(30)):
            facts = folded.state_facts(state)
            assert offers(folded, folded, facts) == offers(whole, folded, facts), seed
            spared += len(folded.applicable_actions(state)) - len(folded.transitions(state))
    assert spared > 0


def test_one_action_stands_for_those_on_objects_in_the_same_state():
    folded = GroundSSP(read(Source(problem=lamps(30))), fold=True)
    assert len(folded.applicable_actions(0)) == 30
    assert len(folded.transitions(0)) == 1


@pytest.mark.parametrize("places", [3, 70])
def test_all_renamings_of_a_state_have_one_representative_among_them(places):
    """With 70 places, an object's roles take two words. The objects share the variable of the one in use."""
    spots = " ".join(f"s{n}" for n in range(places))
    roads = " ".join(f"(road s{n} s{n + 1})" for n in range(places - 1))
    text = f"""(define (domain d) (:types car spot) (:predicates (at ?c ?s) (road ?s ?t) (using ?c) (free))
      (:action take :parameters (?c - car) :precondition (free) :effect (and (not (free)) (using ?c)))
      (:action go :parameters (?c - car ?s ?t - spot) :precondition (and (using ?c) (at ?c ?s) (road ?s ?t))
        :effect (and (not (at ?c ?s)) (at ?c ?t) (not (using ?c)) (free))))
    (define (problem p) (:objects a b c - car {spots} - spot)
      (:init (free) (at a s0) (at b s0) (at c s0) {roads})
      (:goal (forall (?c - car) (at ?c s{places - 1}))))"""
    task, source = read(Source(problem=text)), random.Random(0)
    folded = GroundSSP(task, fold=True)
    for _ in range(40):
        positions, used = source.choices([0, 1, places - 2, places - 1], k=3), source.randrange(4)
        renamings = []
        for cars in itertools.permutations("abc"):
            atoms = [f"(at {car} s{spot})" for car, spot in zip(cars, positions, strict=True)]
            atoms.append(f"(using {cars[used]})" if used < 3 else "(free)")
            renamings.append(sorted(map(task.atoms.index, atoms)))
        (state,) = {folded.state_of(np.array(facts)) for facts in renamings}
        assert folded.state_facts(state).tolist() in renamings


@pytest.mark.parametrize("first", ["(probabilistic 0.25 (dusty) 0.5 (lit a))", "(probabilistic 0.5 (dusty))"])
@pytest.mark.parametrize("second", ["", "(probabilistic 0.5 (damp))"])
def test_initial_states_that_a_reduction_has_made_equal_keep_their_chances(first, second):
    """The number makes `unread-atoms` run on the finished task, where it leaves equal rows."""
    text = f"""(define (domain d) (:predicates (lit ?x) (dusty) (damp)) (:functions (matches))
      (:action light :parameters (?x) :precondition (>= (matches) 1)
        :effect (and (lit ?x) (dusty) (damp) (decrease (matches) 1))))
    (define (problem p) (:objects a b) (:init (= (matches) 2) {first} {second})
      (:goal (and (lit a) (lit b))))"""
    result = ssplan.solve(text)
    assert "symmetry" in result.statistics["reductions"]
    assert result.value == pytest.approx(1.5 if "lit" in first else 2)


@pytest.mark.parametrize("order", [("drive", "walk"), ("walk", "drive")])
def test_a_lifted_policy_keeps_apart_actions_that_differ_only_in_a_resource(order, tmp_path):
    uses = {"drive": "(increase (fuel) 3)", "walk": "(increase (sweat) 1)"}
    actions = [f"(:action {name} :parameters (?x) :effect (and (seen ?x) {uses[name]}))" for name in order]
    text = f"""(define (domain d) (:predicates (seen ?x)) (:functions (fuel) (sweat)) {" ".join(actions)})
    (define (problem p) (:objects a b) (:init) (:goal (and (seen a) (seen b))))"""
    result = ssplan.solve(text, budget={"fuel": 0}, policy=tmp_path / "policy.json")
    assert "symmetry" in result.statistics["reductions"]
    assert result.policy[set()].startswith("(walk")
    expected = ssplan.evaluate(tmp_path / "policy.json", text).expected
    assert expected == pytest.approx({"cost": 2, "fuel": 0, "sweat": 2})
