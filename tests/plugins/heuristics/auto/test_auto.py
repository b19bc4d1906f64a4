"""`auto` stays a lower bound however strong it grows, and grows alike in every run."""

import math
from functools import partial
from pathlib import Path

import pytest
from ground_tasks import OBJECTIVES, assert_lower_bound, solved_ppddl_task, solved_task

import ssplan
from ssplan.plugins.heuristics.auto._landmark_generator import LandmarkGenerator
from ssplan.plugins.heuristics.auto._pattern_generators import PatternGenerators
from ssplan.plugins.heuristics.auto._portfolio import GENERATORS, Portfolio
from ssplan.plugins.heuristics.operator_counting._regrouped import RegroupedOperatorCounting
from ssplan.plugins.shared.task.analysis import TaskAnalysis
from ssplan.plugins.shared.task.mutexes import Mutexes

DELIVERY = Path(__file__).parents[4] / "examples/delivery/problem.pddl"


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("solve", [solved_task, solved_ppddl_task])
def test_grown_tables_are_lower_bounds(solve, objective):
    grown = 0
    for seed in range(150 if solve is solved_task else 50):
        solved = solve(seed, objective)
        context, states = solved.context, list(solved.values)
        if not states:
            continue
        analysis = TaskAnalysis(context.task, context.monitor)
        # Some programs are cut short after a pivot.
        mutexes = Mutexes(analysis, 10**7) if seed % 4 else None
        counting = partial(
            RegroupedOperatorCounting, context, analysis, allowance=seed % 3 == 0, mutexes=mutexes
        )
        landmarks = LandmarkGenerator(context, counting)
        portfolio = Portfolio(context, PatternGenerators(context, analysis, counting()), landmarks=landmarks)
        facts = context.ssp.state_facts(states)
        for _ in range(2):
            grown += portfolio.grow(facts, facts, 200_000)
            for state, estimate in zip(states, portfolio.tables.values(facts), strict=True):
                assert_lower_bound(estimate, solved, state)
    assert grown >= 2


def test_a_dead_end_teaches_the_quick_estimate():
    taught = 0
    for seed in range(200):
        solved = solved_task(seed, "penalty")
        heuristic = solved.context.heuristic("auto")
        for state in solved.values:
            if heuristic.estimate(state) == math.inf:
                assert heuristic.quick_estimate(state) == math.inf
        for state in solved.values:
            assert_lower_bound(heuristic.quick_estimate(state), solved, state)
        taught += heuristic.counters()["dead_end_clauses"] > 0
    assert taught > 10


def errands(count):
    """Each errand needs a trip from home, which h-roc does not see. Trip n takes n + 2 tries on average."""
    actions = " ".join(
        f"""(:action go{n} :precondition (home) :effect (probabilistic 1/{n + 2} (and (not (home)) (at{n}))))
        (:action work{n} :precondition (at{n}) :effect (done{n}))
        (:action return{n} :precondition (at{n}) :effect (and (not (at{n})) (home)))"""
        for n in range(count)
    )
    places, goals = (" ".join(f"({name}{n})" for n in range(count)) for name in ("at", "done"))
    return f"""
    (define (domain errands) (:predicates (home) {places} {goals}) {actions})
    (define (problem many) (:domain errands) (:init (home)) (:goal (and (home) {goals})))
    """


def test_a_long_search_gets_a_stronger_heuristic_and_repeats(tmp_path):
    problem = tmp_path / "errands.pddl"
    problem.write_text(errands(20))
    first, second = (ssplan.solve(problem, heuristic="auto") for _ in range(2))
    assert first.value == pytest.approx(sum(n + 4 for n in range(20)))
    assert first.statistics["heuristic_revisions"] > 0
    assert first.statistics["generated_states"] < 2**20 / 4
    for counter in ("q_values", "heuristic_calls", "generated_states", "table_entries"):
        assert first.statistics[counter] == second.statistics[counter]


@pytest.mark.parametrize("generator", GENERATORS)
def test_one_generator_can_be_forced_on_a_small_task(generator):
    choice = f"auto:first_revision=0,generator={generator}"
    statistics = ssplan.solve(DELIVERY, heuristic=choice).statistics
    used = {name for name in GENERATORS if statistics[f"{name.replace('-', '_')}_partitions"]}
    assert used == {generator}
    assert not ssplan.solve(DELIVERY).statistics["risk_partitions"]


def test_mutexes_show_the_program_what_an_action_consumes():
    # Each of the four tries, on average, needs the stamp again, which only mutexes say that a try uses up.
    text = """(define (domain d) (:predicates (stamped) (queued) (won))
      (:action stamp :precondition (and (not (queued)) (not (stamped))) :effect (stamped))
      (:action queue :precondition (and (stamped) (not (queued))) :effect (queued))
      (:action try :precondition (queued)
        :effect (and (not (queued)) (not (stamped)) (probabilistic 1/4 (won)))))
    (define (problem p) (:init) (:goal (won)))"""
    assert ssplan.solve(text, heuristic="roc").initial_heuristic == pytest.approx(8)
    assert ssplan.solve(text, heuristic="auto:mutexes=false").initial_heuristic == pytest.approx(8)
    result = ssplan.solve(text)
    assert result.value == pytest.approx(12)
    assert result.initial_heuristic == pytest.approx(11, abs=1 + 1e-6)
