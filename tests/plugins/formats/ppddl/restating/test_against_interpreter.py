"""Generated tasks with numbers and derived predicates have the interpreter's transitions."""

import random

import numpy as np
import pytest
from generated.numeric_interpreter import NumericInterpreted
from generated.ppddl_families import NUMERIC_FAMILIES, Draft

from ssplan.ground import GroundSSP
from ssplan.plugins.formats.ppddl import read
from ssplan.policy._labels import normalised
from ssplan.source import Source


def check(family, seed):
    draft = Draft(random.Random(seed))
    family(draft, 1)
    reference = NumericInterpreted(draft.text(), 100_000)
    graph, task = reference.graph, read(Source(problem=draft.text(), costs="total-cost", prune=False))
    ssp, facts = GroundSSP(task), {atom: fact for fact, atom in enumerate(task.atoms)}

    def image(state):
        row = task.variable_starts[:-1].copy()
        for atom in map(normalised, reference.atoms_of(state)):
            if atom not in task.static_atoms:
                row[task.fact_variables[facts[atom]]] = facts[atom]
        return ssp.state_of(row)

    images = np.array([image(state) for state in range(graph.size)])
    starts = np.flatnonzero(graph.initial)
    assert dict(ssp.initial_distribution()) == pytest.approx(
        dict(zip(images[starts], graph.initial[starts], strict=True))
    )
    assert list(map(ssp.is_goal, images)) == graph.goals.tolist()
    goalless = np.flatnonzero(~graph.goals).tolist()
    for state in random.Random(seed).sample(goalless, min(len(goalless), 40)):
        found = {
            ssp.action_label(action): (action, *rest) for action, *rest in ssp.transitions(images[state])
        }
        choices = graph.choices_of(state)[1:]
        assert found.keys() == {reference.action_names[action] for action in graph.actions[choices]}
        for choice in choices:
            action, cost, outcomes = found[reference.action_names[graph.actions[choice]]]
            row = slice(*graph.outcomes.indptr[choice : choice + 2])
            expected = dict(zip(images[graph.outcomes.indices[row]], graph.outcomes.data[row], strict=True))
            assert dict(outcomes) == pytest.approx(expected)
            assert cost == pytest.approx(graph.costs[choice]) and cost >= task.minimum_costs[action]
            assert sum(ssp.further_costs(images[state], action).values()) == pytest.approx(
                reference.uses[state, graph.actions[choice]]
            )
            own = ssp.outcome_costs(images[state], action) or [(*outcome, cost) for outcome in outcomes]
            assert sum(chance * amount for _, chance, amount in own) == pytest.approx(cost)
            assert {successor for successor, *_ in own} == expected.keys()


@pytest.mark.parametrize("seed", [2, 3])
@pytest.mark.parametrize("family", NUMERIC_FAMILIES)
def test_each_state_has_the_interpreters_transitions(family, seed):
    check(family, seed)
