"""Holds the grounder, with each of its reductions, to a naive interpreter on generated tasks."""

import os
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest
from ppddl_reference import explore, explore_ssp, optimal_values, transitions_of
from ppddl_tasks import generated_task

from ssplan.ground import GroundSSP
from ssplan.objective import Objective
from ssplan.plugins.formats.ppddl import read
from ssplan.policy import Policy
from ssplan.source import Source

# SSPLAN_TEST_SEEDS=1000:5000 looks further than the usual run has time for.
SEEDS = range(*map(int, os.environ.get("SSPLAN_TEST_SEEDS", "0:80").split(":")))
PENALTY = 40


def facts_of(task, atoms):
    """Each variable's fact in a state of the reference, which must have exactly one."""
    facts = []
    for start, stop in pairwise(task.variable_starts):
        holding = [fact for fact in range(start, stop) if task.atoms[fact] in atoms]
        assert len(holding) == 1 or (not holding and task.atoms[start] is None), "an invariant is broken"
        facts.append(holding[0] if holding else start)
    return facts


def check_simulation(ssp, reference, graph):
    """Whatever the SSP can do, the reference does alike. Returns the SSP's state for each one on the way."""

    def image(distribution):
        merged = defaultdict(float)
        for atoms, probability in distribution.items():
            merged[ssp.state_of(facts_of(ssp.task, atoms))] += probability
        return pytest.approx(dict(merged))

    assert dict(ssp.initial_distribution()) == image(reference.initial)
    states, pending = {}, list(reference.initial)
    while pending:
        atoms = pending.pop()
        if atoms in states:
            continue
        state = states[atoms] = ssp.state_of(facts_of(ssp.task, atoms))
        assert ssp.is_goal(state) == (graph[atoms] is None)
        for action, cost, successors in [] if ssp.is_goal(state) else ssp.transitions(state):
            true_cost, true_successors = graph[atoms][ssp.action_label(action)]
            assert cost == pytest.approx(true_cost)
            assert cost >= ssp.task.minimum_costs[action]
            assert dict(successors) == image(true_successors)
            pending += true_successors
    return states


@pytest.mark.parametrize("seed", SEEDS)
def test_the_ssp_is_the_interpreters_and_reductions_keep_its_values(seed):
    text, reference, graph = generated_task(seed)

    whole = GroundSSP(read(Source(problem=text, prune=False, costs="total-cost")))
    states = check_simulation(whole, reference, graph)
    assert states.keys() == graph.keys()
    for atoms, state in states.items():
        assert whole.state_label(state) | set(whole.task.static_atoms) == atoms
        if graph[atoms] is not None:
            names = [whole.action_label(action) for action, _, _ in whole.transitions(state)]
            assert sorted(names) == sorted(graph[atoms])

    true_values = optimal_values(graph, PENALTY)
    for plain in (True, False):
        reduced = GroundSSP(read(Source(problem=text, plain=plain, costs="total-cost")), seed)
        states = check_simulation(reduced, reference, graph)
        values = optimal_values(explore_ssp(reduced), PENALTY)
        for atoms, state in states.items():
            assert values[state] == pytest.approx(true_values[atoms], abs=1e-6)
    check_folding(reduced.task, reference, graph, true_values)


def check_folding(task, reference, graph, true_values):
    """Folded states keep their values, and a policy over them unfolds into one of the same value."""
    folded = GroundSSP(task, fold=True)
    folded_graph = explore_ssp(folded)
    values = optimal_values(folded_graph, PENALTY)
    for atoms in reference.initial:
        assert values[folded.state_of(facts_of(task, atoms))] == pytest.approx(true_values[atoms], abs=1e-6)

    # Heuristics may rely on what is reachable from the task's initial states.
    unfolded = GroundSSP(task)
    reachable = explore(
        map(unfolded.state_of, task.initial_states), unfolded.is_goal, transitions_of(unfolded)
    )
    assert all(unfolded.state_of(folded.state_facts(state)) in reachable for state in folded_graph)

    states = [state for state, choices in folded_graph.items() if choices is not None]
    actions = [next((action for action, _, _ in folded.transitions(state)), -1) for state in states]
    policy = dict(zip(states, actions, strict=True))
    settings = {"objective": Objective(name="penalty"), "dead_ends": "penalty", "penalty": 1, "costs": None}
    own = folded.unfold(Policy(ssp=folded, states=np.int32(states), actions=np.int32(actions), **settings))

    def own_step(atoms):
        return {} if own[atoms] is None else {0: graph[atoms][own[atoms]]}

    def folded_step(state):
        return {} if policy[state] < 0 else {0: folded_graph[state][task.action_names[policy[state]]]}

    own_values = optimal_values(explore(reference.initial, reference.is_goal, own_step), PENALTY)
    values = optimal_values(
        explore(dict(folded.initial_distribution()), folded.is_goal, folded_step), PENALTY
    )
    for atoms in reference.initial:
        assert own_values[atoms] == pytest.approx(values[folded.state_of(facts_of(task, atoms))], abs=1e-6)
