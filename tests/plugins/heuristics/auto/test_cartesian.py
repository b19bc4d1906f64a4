"""Cartesian abstractions are lower bounds in every state, however far they were refined."""

import random

import numpy as np
import pytest
from ground_tasks import OBJECTIVES, assert_lower_bound, solved_ppddl_task, solved_task

import ssplan
from ssplan.plugins.heuristics.auto._cartesian_generator import cartesian_partitions
from ssplan.plugins.heuristics.pdbs._cegar import Effort
from ssplan.plugins.heuristics.pdbs._max_lookup import MaxLookup
from ssplan.plugins.shared.task.analysis import TaskAnalysis


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("solve", [solved_task, solved_ppddl_task])
def test_partitions_are_lower_bounds(solve, objective):
    trees = 0
    for seed in range(150 if solve is solved_task else 50):
        solved = solve(seed, objective)
        context, states = solved.context, list(solved.values)
        if not states:
            continue
        analysis, facts = TaskAnalysis(context.task, context.monitor), context.ssp.state_facts(states)
        for aim, work in enumerate((200, 100_000)):
            targets = np.roll(facts, aim, axis=0)
            made = cartesian_partitions(
                context, analysis, random.Random(seed), targets, Effort(work, 1 << 60)
            )
            trees += len(made[0].summands)
            for state, estimate in zip(states, MaxLookup(context, made).values(facts), strict=True):
                assert_lower_bound(estimate, solved, state)
    assert trees > 0


def test_any_of_many_carriers_must_make_the_trip():
    # Each parcel's truck drives to it, loads, drives on and unloads; a drive takes two tries.
    trucks = [f"t{number}" for number in range(4)]
    text = f"""(define (domain d) (:types truck place parcel)
      (:predicates (at ?t - truck ?x - place) (lies ?p - parcel ?x - place) (in ?p - parcel ?t - truck))
      (:action drive :parameters (?t - truck ?x ?y - place) :precondition (at ?t ?x)
        :effect (probabilistic 1/2 (and (not (at ?t ?x)) (at ?t ?y))))
      (:action load :parameters (?p - parcel ?t - truck ?x - place)
        :precondition (and (at ?t ?x) (lies ?p ?x)) :effect (and (not (lies ?p ?x)) (in ?p ?t)))
      (:action unload :parameters (?p - parcel ?t - truck ?x - place)
        :precondition (and (at ?t ?x) (in ?p ?t)) :effect (and (not (in ?p ?t)) (lies ?p ?x))))
    (define (problem p) (:objects {" ".join(trucks)} - truck a b c - place p - parcel)
      (:init (lies p a) {" ".join(f"(at {truck} c)" for truck in trucks)}) (:goal (lies p c)))"""
    result = ssplan.solve(text, heuristic="auto:first_revision=0,generator=cartesian")
    assert result.initial_heuristic == pytest.approx(6) == result.value
    for wanted in (True, False):
        statistics = ssplan.solve(text, heuristic=f"auto:first_revision=0,cartesian={wanted}").statistics
        assert (statistics["cartesian_partitions"] > 0) == wanted
