"""Under a discount, heuristics of the ground task stay below the exact values, and spare the search work."""

import attrs
import pytest
from ground_tasks import (
    OBJECTIVES,
    exact_values,
    solved_ppddl_task,
    solved_task,
    state_space,
)

import ssplan
from ssplan.monitor import Monitor
from ssplan.objective import Objective
from ssplan.plugins.transforms.discount._guidance_states import Applicability
from ssplan.plugins.transforms.discount._ssp import Discounted

HEURISTICS = ["hmax", "lmcut", "roc", "pdb", "auto"]
SCALED = Objective(name="penalty", give_up_cost=2.5, cost_scale=0.3)


def generated_contexts():
    yield from (solved_task(seed, "avoid").context for seed in range(120))
    yield from (solved_ppddl_task(seed, "avoid").context for seed in range(30))


def discounted(context, discount):
    return attrs.evolve(context, ssp=Discounted(context, discount))


@pytest.mark.parametrize(
    ("discount", "objective"), [(0.5, OBJECTIVES["avoid"]), (0.99, OBJECTIVES["avoid"]), (0.9, SCALED)]
)
def test_estimates_are_lower_bounds(discount, objective):
    informed = 0
    for undiscounted in generated_contexts():
        context = discounted(attrs.evolve(undiscounted, objective=objective), discount)
        space = state_space(context.ssp)
        values = exact_values(space, objective)
        for name in [*HEURISTICS, "auto:first_revision=0"]:
            heuristic = context.heuristic(name)
            assert heuristic.admissible
            for state in (state for state in space if space[state] is not None):
                for estimate in (heuristic.quick_estimate(state), heuristic.estimate(state)):
                    assert 0 <= min(estimate, objective.give_up_cost) <= values[state] * (1 + 1e-9), name
                    informed += estimate > 0
    assert informed > 2000


def test_only_risky_actions_lead_to_states_without_actions():
    stuck = safe = 0
    for context in generated_contexts():
        risky = set(Applicability(context.task, Monitor()).risky_actions().tolist())
        space = state_space(context.ssp)
        for action, _, outcomes in (choice for choices in space.values() for choice in choices or ()):
            gets_stuck = any(space[successor] == [] for successor, _ in outcomes)
            assert action in risky or not gets_stuck
            stuck, safe = stuck + gets_stuck, safe + (action not in risky)
    assert min(stuck, safe) > 30


def solve(folder, domain, problem, **settings):
    path = folder / "task.pddl"
    path.write_text(f"(define (domain d) {domain}) (define (problem p) (:domain d) {problem})")
    return ssplan.solve(path, **settings)


@pytest.mark.parametrize("name", HEURISTICS)
def test_a_way_to_run_out_of_actions_is_as_good_as_a_goal(name, tmp_path):
    domain = """(:predicates (a) (b) (c) (g))
        (:action ab :precondition (a) :effect (and (not (a)) (b)))
        (:action bc :precondition (b) :effect (and (not (b)) (c)))
        (:action cg :precondition (c) :effect (and (not (c)) (g)))
        (:action quit :precondition (a) :effect (and (not (a)) (probabilistic 0.01 (c))))"""
    result = solve(tmp_path, domain, "(:init (a)) (:goal (g))", heuristic=name, discount=0.99)
    assert result.value == pytest.approx(1 + 0.01 * 0.99)
    assert 0.9 < result.initial_heuristic <= 1


@pytest.mark.parametrize("name", HEURISTICS)
def test_the_search_is_guided(name, tmp_path):
    """A corridor, with the goal six steps ahead."""
    domain = """(:predicates (at ?x) (next ?x ?y)) (:action go :parameters (?x ?y)
        :precondition (and (at ?x) (or (next ?x ?y) (next ?y ?x)))
        :effect (probabilistic 0.9 (and (not (at ?x)) (at ?y))))"""
    places = " ".join(f"p{n}" for n in range(30))
    roads = " ".join(f"(next p{n} p{n + 1})" for n in range(29))
    problem = f"(:objects {places}) (:init (at p23) {roads}) (:goal (at p29))"
    blind, guided = (solve(tmp_path, domain, problem, heuristic=h, discount=0.95) for h in ("zero", name))
    one_step = 0.9 * 0.95 / (1 - 0.1 * 0.95)  # the expected discount until a step succeeds
    assert guided.value == pytest.approx((1 - one_step**6) / 0.05, rel=1e-4)
    assert guided.initial_heuristic > guided.value / 2
    assert guided.statistics["generated_states"] < blind.statistics["generated_states"]


def test_a_heuristic_that_knows_the_costs_by_heart_is_not_trusted():
    task = """(define (domain d) (:predicates (start) (far) (done)) (:functions (total-cost))
      (:action walk :precondition (start) :effect (and (not (start)) (far) (increase (total-cost) 1)))
      (:action on :precondition (far) :effect (and (probabilistic 0.1 (done)) (increase (total-cost) 1)))
      (:action taxi :precondition (start) :effect (and (done) (increase (total-cost) 10.2))))
    (define (problem p) (:init (start)) (:goal (done)) (:metric minimize (total-cost)))"""

    class Distance(ssplan.Heuristic):
        def estimate(self, state):
            return 10 * self.context.objective.cost_scale

    plugin = ssplan.Plugin("heuristic", "distance", Distance, admissible_for="*", needs_task=True)
    result = ssplan.solve(task, discount=0.99, heuristic=plugin)
    assert result.value == pytest.approx(1 + 0.99 / (1 - 0.99 * 0.9))
    assert result.initial_heuristic == 0 and "no effect" in result.notes[0]
