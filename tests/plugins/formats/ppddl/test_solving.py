"""Whole runs on generated tasks whose states are folded: heuristics meet states that no run can reach."""

import os
from itertools import count, islice

import pytest
from ppddl_reference import explore, optimal_values
from ppddl_tasks import generated_task

import ssplan
from ssplan.plugins.formats.ppddl import read
from ssplan.source import Source

TASKS = int(os.environ.get("SSPLAN_TEST_TASKS", "6"))
PENALTY = 40


def test_folded_tasks_get_their_values_and_policies():
    tasks = (generated_task(seed, alike=True) for seed in count())
    folded = (task for task in tasks if read(Source(problem=task[0])).interchangeable)
    for text, reference, graph in islice(folded, TASKS):

        def expectation(values, initial=reference.initial):
            return pytest.approx(sum(chance * values[atoms] for atoms, chance in initial.items()), abs=1e-4)

        optimum = expectation(optimal_values(graph, PENALTY))
        for heuristic in ("auto", "pdb", "roc", "lmcut"):
            result = ssplan.solve(text, heuristic=heuristic, penalty=PENALTY, gap=1e-6)
            assert result.value == optimum, text
            assert result.lower_bound == optimum, text

        def step(atoms, policy=result.policy, graph=graph):
            return {} if policy[atoms] is None else {0: graph[atoms][policy[atoms]]}

        own_values = optimal_values(explore(reference.initial, reference.is_goal, step), PENALTY)
        assert result.value == expectation(own_values), text
