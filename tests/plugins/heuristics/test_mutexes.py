"""Facts that are said to exclude each other never hold together."""

from itertools import combinations

from ground_tasks import random_ground_task, state_space

from ssplan.ground import GroundSSP
from ssplan.monitor import Monitor
from ssplan.plugins.heuristics._mutexes import Mutexes
from ssplan.plugins.heuristics._structure import Structure


def test_reachable_states_have_no_mutex():
    found = 0
    for seed in range(1000):
        task = random_ground_task(seed)
        ssp, mutexes = GroundSSP(task), Mutexes(Structure(task, Monitor()), 10**9)
        for facts in ssp.state_facts(list(state_space(ssp))).tolist():
            assert all(mutexes.allow(*pair) for pair in combinations(facts, 2)), seed
        found += sum(
            not mutexes.allow(fact, other) and mutexes.allow(fact, fact) and mutexes.allow(other, other)
            for fact, other in combinations(range(task.fact_count), 2)
            if task.fact_variables[fact] != task.fact_variables[other]
        )
    assert found > 500
