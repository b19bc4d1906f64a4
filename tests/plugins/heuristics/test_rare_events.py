"""Estimates stay below exact rational values where draws are shared, events rare and costs lopsided."""

import math
from fractions import Fraction
from functools import cache

import pytest
from extreme_tasks import extreme_task, rational_values
from ground_tasks import OBJECTIVES, REGISTRY, reaching_goal, read_ppddl, state_space

from ssplan.context import Context
from ssplan.ground import GroundSSP
from ssplan.objective import Objective

EXTREME_OBJECTIVES = {name: OBJECTIVES[name] for name in ("penalty", "avoid", "max-prob")} | {
    "huge penalty": Objective(name="penalty", give_up_cost=1e15),
    "scaled": Objective(name="penalty", give_up_cost=2.5, cost_scale=0.3),
}
HEURISTICS = ["lmcut", "roc", "pdb", "auto:first_revision=0"]
# The later seeds are ladders whose linear programs are ill conditioned, each in another way.
SEEDS = [*range(1, 40, 3), 9, 30, 72, 91, 126, 258, 576, 642, 2178]


@cache
def explored(seed):
    ssp = GroundSSP(extreme_task(seed))
    return ssp, state_space(ssp, most=24 if seed % 3 else 130)


def assert_lower_bounds(ssp, space, objective):
    values, hopeful, cap = rational_values(space, objective), reaching_goal(space), objective.give_up_cost
    states = [state for state in space if space[state] is not None]
    for name in HEURISTICS:
        heuristic = Context(ssp, objective, registry=REGISTRY).heuristic(name)
        # Twice, because a linear program starts from the last state's basis.
        for state in states + states[::-1]:
            value = values[state]
            for estimate in (heuristic.quick_estimate(state), heuristic.estimate(state)):
                assert estimate < math.inf or value == math.inf or state not in hopeful, name
                assert 0 <= min(estimate, cap) <= value * (1 + Fraction(1, 10**12)), name
                assert estimate < cap or value == cap, name
                assert not objective.is_probability or value < 0.5 or min(estimate, cap) <= value, name


@pytest.mark.parametrize("objective", EXTREME_OBJECTIVES)
def test_generated_tasks(objective):
    tasks = [(ssp, space) for ssp, space in map(explored, SEEDS) if space is not None]
    assert len(tasks) > 12
    for ssp, space in tasks:
        assert_lower_bounds(ssp, space, EXTREME_OBJECTIVES[objective])


def gambles(count, chance):
    """Independent goals with one try each."""
    actions = " ".join(
        f"(:action try{n} :precondition (f{n}) :effect (and (not (f{n})) (probabilistic {chance} (g{n}))))"
        for n in range(count)
    )
    fresh, goals = (" ".join(f"({name}{n})" for n in range(count)) for name in "fg")
    return read_ppddl(f"(:predicates {fresh} {goals}) {actions}", f"(:init {fresh}) (:goal (and {goals}))")


@pytest.mark.parametrize("name", HEURISTICS)
@pytest.mark.parametrize(("count", "chance"), [(41, "1/2"), (60, "1/2"), (2, "1/1000000000000000")])
def test_a_product_of_chances_is_no_dead_end(name, count, chance):
    ssp = gambles(count, chance)
    heuristic = Context(ssp, OBJECTIVES["max-prob"], registry=REGISTRY).heuristic(name)
    assert heuristic.estimate(0) <= 1 - Fraction(chance) ** count
    assert heuristic.quick_estimate(0) <= 1 - Fraction(chance) ** count


@pytest.mark.parametrize("name", ["roc", "pdb"])
def test_a_chance_that_is_not_worth_one_action_proves_giving_up(name):
    ssp = gambles(60, "1/1000")
    assert Context(ssp, OBJECTIVES["penalty"], registry=REGISTRY).heuristic(name).estimate(0) == 500
