"""Resources in a ground task."""

import pytest

from ssplan.ground import GroundSSP
from ssplan.objective import Objective
from ssplan.plugins.shared.task.builder import Not, Probabilistic, TaskBuilder, Use, When
from ssplan.run import Run
from ssplan.settings import Settings
from ssplan.source import Reducer


def ferry():
    builder = TaskBuilder()
    builder.atom("across")
    builder.atom("windy")
    crossing = Probabilistic((0.5, "across"), (0.25, Use("fuel", 8)))
    builder.action("sail", Not("across"), [crossing, When("windy", Use("Fuel", 3)), Use("time", 5)])
    builder.action("motor", Not("across"), [crossing, Use("fuel", 4), Use("fuel", 4)])
    builder.action("row", Not("across"), [crossing, Use("fuel", 4)])
    builder.initial_state("windy", probability=0.5)
    builder.initial_state(probability=0.5)
    return builder.build(goal="across")


def test_the_least_use_leaves_out_what_has_a_condition():
    task = ferry()
    assert task.resource_names == GroundSSP(task).cost_names == ("fuel", "time")
    assert task.minimum_resources.tolist() == [[2, 5], [10, 0], [6, 0]]
    assert task.with_actions([0, 1, 0]).minimum_resources.tolist() == [[10, 0]]


def test_reductions_keep_apart_what_differs_in_a_resource():
    task = Reducer(objectives=("penalty",)).apply(ferry())
    assert "(windy)" in task.atoms
    uses = sorted(zip(task.action_names, task.minimum_resources[:, 0].tolist(), strict=True))
    assert uses == [("(motor)", 10), ("(row)", 6), ("(sail)", 2), ("(sail)", 5)]


@pytest.mark.parametrize("reductions", ["none", "splitting+relevance+equal-actions"])
def test_an_objective_can_weigh_the_expected_use(reductions):
    run = Run(Settings(reductions=reductions, heuristic="zero"))
    run.read(ferry())
    solution = run.solve(Objective(name="avoid", cost_scale=0, weights={"fuel": 1}))
    assert solution.value == pytest.approx(2 * (2 + 5) / 2)
