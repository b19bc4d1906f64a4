"""No heuristic exceeds the exact value of any reachable state, under any objective."""

import pytest
from ground_tasks import OBJECTIVES, assert_lower_bound, random_ground_task, solved_ppddl_task, solved_task

from ssplan.context import Context
from ssplan.ground import GroundSSP
from ssplan.objective import Objective
from ssplan.plugins.heuristics.pdbs._cost_partitioning import CostPartitioning
from ssplan.plugins.heuristics.pdbs._projection import project
from ssplan.plugins.shared.task.analysis import TaskAnalysis

SEEDS = range(150)


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("name", ["auto", "hmax", "lmcut", "roc", "pdb", "pdb:size=3", "max:of=roc+lmcut"])
def test_estimates_are_lower_bounds(name, objective):
    informed = 0
    tasks = [solved_task(seed, objective) for seed in SEEDS]
    for solved in tasks + [solved_ppddl_task(seed, objective) for seed in SEEDS[:50]]:
        heuristic = solved.context.heuristic(name)
        assert heuristic.admissible
        for state in solved.values:
            for estimate in (heuristic.quick_estimate(state), heuristic.estimate(state)):
                assert_lower_bound(estimate, solved, state)
                informed += estimate > 0
    assert informed > len(SEEDS)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_lmcut_dominates_hmax(objective):
    for seed in SEEDS:
        context, values, *_ = solved_task(seed, objective)
        hmax, lmcut = context.heuristic("hmax"), context.heuristic("lmcut")
        assert all(lmcut.estimate(state) >= hmax.estimate(state) for state in values)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_a_pattern_of_all_variables_is_exact(objective):
    for seed in SEEDS:
        context, values, *_ = solved_task(seed, objective)
        task = context.task
        if task.effects.costs.any():
            continue
        whole = project(context, TaskAnalysis(task, context.monitor), range(task.variable_count), 10**9)
        database = CostPartitioning(context).solve(whole)
        for state, value in values.items():
            assert database.value(context.ssp.state_facts(state)) == pytest.approx(value, 1e-6, 1e-5), seed


@pytest.mark.parametrize("name", ["auto", "hmax", "lmcut", "roc", "pdb"])
def test_everything_is_worth_nothing_when_giving_up_is_free(name):
    context = Context(GroundSSP(random_ground_task(1)), Objective(name="penalty", give_up_cost=0))
    assert context.heuristic(name).estimate(0) == 0
