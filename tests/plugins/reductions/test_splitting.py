"""Splitting changes no transition, and leaves no condition where there are few."""

import itertools
import json

import pytest
from ground_tasks import REGISTRY, random_ground_task

import ssplan
from ssplan.ground import GroundSSP
from ssplan.plugin import Selection
from ssplan.plugins.formats.ppddl import read
from ssplan.source import Reducer, Source

TRUCK = """(define (domain d) (:constants a b c) (:predicates (at ?x) (road ?x ?y) (box ?x) (loaded))
  (:action drive :parameters (?x ?y)
    :effect (when (and (at ?x) (road ?x ?y)) (probabilistic 1/2 (and (not (at ?x)) (at ?y)))))
  (:action load :parameters (?x) :effect (when (and (at ?x) (box ?x)) (and (not (box ?x)) (loaded))))
  (:action unload :parameters (?x) :effect (when (and (at ?x) (loaded)) (and (box ?x) (not (loaded))))))
(define (problem p) (:init (at a) (box b) (road a b) (road b c)) (:goal (box c)))"""


def switches(count):
    """One action with a condition for each of some lamps that are alike."""
    return f"""(define (domain d) (:predicates (on ?x) (lit ?x))
      (:action press :parameters (?x) :effect (probabilistic 1/2 (on ?x)))
      (:action power :effect (forall (?x) (when (on ?x) (lit ?x)))))
    (define (problem p) (:objects {" ".join(f"l{n}" for n in range(count))})
      (:goal (forall (?x) (lit ?x))))"""


def split(task, **options):
    return Reducer(chosen=[Selection("splitting", options)], registry=REGISTRY).apply(task)


def behaviour(ssp, facts):
    state = ssp.state_of(facts)
    entries = [
        (ssp.action_label(action), cost, {tuple(ssp.state_facts(s).tolist()): p for s, p in outcomes})
        for action, cost, outcomes in ssp.transitions(state)
    ]
    return ssp.is_goal(state), sorted(entries, key=lambda entry: entry[0])


@pytest.mark.parametrize("max_parts", [2, 16])
def test_every_state_keeps_its_actions_costs_and_outcomes(max_parts):
    changed = 0
    for seed in range(80):
        task = random_ground_task(seed)
        parts = split(task, max_parts=max_parts)
        if parts is task:
            continue
        changed += 1
        before, after = GroundSSP(task), GroundSSP(parts)
        for facts in itertools.product(*itertools.starmap(range, itertools.pairwise(task.variable_starts))):
            is_goal, entries = behaviour(before, facts)
            expected = [(name, pytest.approx(cost), pytest.approx(out)) for name, cost, out in entries]
            assert behaviour(after, facts) == (is_goal, expected), (seed, facts)
            for action, cost, _ in after.transitions(after.state_of(facts)):
                assert parts.minimum_costs[action] <= cost + 1e-12, seed
    assert changed > 15


def test_a_guard_becomes_a_precondition_that_heuristics_read():
    task = read(Source(problem=TRUCK))
    assert not task.has_conditional_effects
    assert len(set(task.action_names)) == task.action_count
    result = ssplan.solve(TRUCK, heuristic="roc")
    assert result.value == pytest.approx(6, rel=1e-4)
    unsplit = ssplan.solve(TRUCK, heuristic="roc", reductions="relevance")
    assert result.initial_heuristic > unsplit.initial_heuristic + 0.5


def test_a_part_knows_its_cost():
    text = """(define (domain d) (:predicates (rain) (there)) (:functions (total-cost))
      (:action wait :effect (and (probabilistic 1/2 (not (rain))) (increase (total-cost) 1)))
      (:action walk :effect (and (there) (increase (total-cost) 1) (when (rain) (increase (total-cost) 4)))))
    (define (problem p) (:init (rain)) (:goal (there)) (:metric minimize (total-cost)))"""
    task = split(read(Source(problem=text, prune=False, plain=True)))
    costs = sorted(zip(task.action_names, task.minimum_costs.tolist(), strict=True))
    assert costs == [("(wait)", 1), ("(walk)", 1), ("(walk)", 5)]
    assert ssplan.solve(text).value == pytest.approx(3, rel=1e-4)


@pytest.mark.parametrize(("count", "changed"), [(4, ["splitting", "idle-actions"]), (5, [])])
def test_an_action_with_too_many_parts_stays_whole_and_symmetries_stay(count, changed):
    result = ssplan.solve(switches(count))
    assert result.statistics["reductions"] == [*changed, "futile-actions", "symmetry"]
    assert result.value == pytest.approx(2 * count + 1, rel=1e-4)


def test_the_limit_is_an_option():
    result = ssplan.solve(switches(5), reductions="splitting:max_parts=32")
    assert result.statistics["reductions"] == ["splitting"]


def test_it_is_off_under_plain_and_under_a_discount():
    for settings in ({"plain": True}, {"discount": 0.9}):
        assert "splitting" not in ssplan.solve(TRUCK, **settings).statistics["reductions"]


def test_a_policy_of_parts_is_one_of_the_whole_actions(tmp_path):
    result = ssplan.solve(TRUCK)
    result.policy.save(tmp_path / "policy.json")
    rules = json.loads((tmp_path / "policy.json").read_text())["rules"]
    assert [rule["action"] for rule in rules] == ["(drive a b)", "(load b)", "(drive b c)", "(unload c)"]
    assert result.policy.simulate(1).trace[-2].action == "(unload c)"
