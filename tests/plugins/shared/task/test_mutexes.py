"""Facts that are said to exclude each other never hold together."""

from itertools import combinations

import pytest
from extreme_tasks import extreme_task
from ground_tasks import random_ground_task, read_ppddl, state_space

from ssplan.ground import GroundSSP
from ssplan.monitor import Monitor
from ssplan.plugins.shared.task.analysis import TaskAnalysis
from ssplan.plugins.shared.task.mutexes import Mutexes


@pytest.mark.parametrize(("generate", "count"), [(random_ground_task, 1000), (extreme_task, 450)])
def test_reachable_states_have_no_mutex(generate, count):
    found = 0
    for seed in range(count):
        task = generate(seed)
        ssp, mutexes = GroundSSP(task), Mutexes(TaskAnalysis(task, Monitor()), 10**9)
        for facts in ssp.state_facts(list(state_space(ssp))).tolist():
            assert all(mutexes.allow(*pair) for pair in combinations(facts, 2)), seed
        found += sum(
            not mutexes.allow(fact, other) and mutexes.allow(fact, fact) and mutexes.allow(other, other)
            for fact, other in combinations(range(task.fact_count), 2)
            if task.fact_variables[fact] != task.fact_variables[other]
        )
    assert found > count / 2


def test_equal_draws_are_independent():
    draw = "(probabilistic 0.5 (red) 0.5 (blue))"
    roll = f"(:action roll :precondition (fresh) :effect (and (not (fresh)) {draw} {draw}))"
    task = read_ppddl(
        f"(:predicates (fresh) (red) (blue)) {roll}", "(:init (fresh)) (:goal (and (red) (blue)))"
    ).task
    mutexes = Mutexes(TaskAnalysis(task, Monitor()), 10**9)
    assert mutexes.allow(task.atoms.index("(red)"), task.atoms.index("(blue)"))
