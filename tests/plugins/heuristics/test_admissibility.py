"""No heuristic exceeds the exact value of any reachable state, under any objective."""

import math
from functools import cache

import pytest
from ground_tasks import exact_values, random_ground_task, reaching_goal, state_space

from ssplan.context import Context
from ssplan.ground import GroundSSP
from ssplan.objective import Objective
from ssplan.registry import Registry

SEEDS = range(200)
OBJECTIVES = {
    "penalty": Objective(name="penalty", give_up_cost=500),
    "small penalty": Objective(name="penalty", give_up_cost=2.5),
    "large penalty": Objective(name="penalty", give_up_cost=1e7),
    "avoid": Objective(name="avoid"),
    "max-prob": Objective(name="max-prob", cost_scale=0, give_up_cost=1),
}
REGISTRY = Registry()


@cache
def solved(seed, objective):
    ssp = GroundSSP(random_ground_task(seed))
    space = state_space(ssp)
    values = exact_values(space, OBJECTIVES[objective])
    open_values = {state: value for state, value in values.items() if space[state] is not None}
    return Context(ssp, OBJECTIVES[objective], registry=REGISTRY), open_values, reaching_goal(space)


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("name", ["hmax", "lmcut", "roc", "pdb", "pdb:size=3", "max:of=roc+lmcut"])
def test_estimates_are_lower_bounds(name, objective):
    informed = 0
    for seed in SEEDS:
        context, values, hopeful = solved(seed, objective)
        heuristic, cap = context.heuristic(name), context.objective.give_up_cost
        assert heuristic.admissible
        for state, value in values.items():
            for estimate in (heuristic.quick_estimate(state), heuristic.estimate(state)):
                assert 0 <= min(estimate, cap) <= value * (1 + 1e-11) + 1e-11, (seed, state)
                assert estimate < math.inf or cap == math.inf or state not in hopeful, (seed, state)
                informed += estimate > 0
    assert informed > len(SEEDS)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_lmcut_dominates_hmax(objective):
    for seed in SEEDS:
        context, values, _ = solved(seed, objective)
        hmax, lmcut = context.heuristic("hmax"), context.heuristic("lmcut")
        assert all(lmcut.estimate(state) >= hmax.estimate(state) for state in values)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_a_pattern_of_all_variables_is_exact(objective):
    from ssplan.plugins.heuristics._partition import Partition
    from ssplan.plugins.heuristics._patterns import project
    from ssplan.plugins.heuristics._structure import Structure

    for seed in SEEDS:
        context, values, _ = solved(seed, objective)
        task = context.task
        if task.effects.costs.any():
            continue
        whole = project(context, Structure(task, context.monitor), range(task.variable_count), 10**9)
        database = Partition(context).solve(whole)
        for state, value in values.items():
            assert database.value(context.ssp.state_facts(state)) == pytest.approx(value, 1e-6, 1e-5), seed


@pytest.mark.parametrize("name", ["hmax", "lmcut", "roc", "pdb"])
def test_everything_is_worth_nothing_when_giving_up_is_free(name):
    context = Context(GroundSSP(random_ground_task(1)), Objective(name="penalty", give_up_cost=0))
    assert context.heuristic(name).estimate(0) == 0
