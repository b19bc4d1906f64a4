"""A slice of what scripts/cross-check runs."""

from collections import Counter

import attrs
import pytest
from generated import trials
from generated.ppddl_families import NUMERIC_FAMILIES
from generated.reference import Criterion
from generated.tasks import FAMILIES, FEWEST_STATES, MOST_STATES, draw_task
from generated.trials import RUNS_PER_TASK, STAGES, Trial, draw_trial, judge

from ssplan.registry import Registry


def test_no_answer_is_wrong_and_every_stage_is_reached():
    faults, activity = [], Counter()
    for seed in range(3 * len(FAMILIES)):
        if seed >= len(FAMILIES) and FAMILIES[seed % len(FAMILIES)] in NUMERIC_FAMILIES:
            continue  # Their interpreter is slow.
        task = draw_task(seed)
        assert FEWEST_STATES <= task.graph.size <= MOST_STATES
        for number in range(RUNS_PER_TASK):
            verdict = judge(task, draw_trial(task, seed, number))
            activity.update(verdict.activity)
            if verdict.fault is not None:
                faults.append(f"scripts/cross-check --show {seed} {number}  # {verdict.fault}")
    assert not faults, "\n".join(faults)
    wanted = [f"stage: {name}" for name in STAGES] + [
        "status: time-limit",
        "checked: the policy was followed",
    ]
    wanted += [f"reduction: {name}" for name in Registry().names("reduction")]
    assert [line for line in wanted if not activity[line]] == []


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda result: {"status": "unsolvable"}, "the status"),
        (lambda result: {"lower_bound": result.value * 1.000001}, "beyond the optimum"),
        (lambda result: {"lower_bound": result.value * 0.999}, "the gap is open"),
        (lambda result: dict.fromkeys(["value", "lower_bound"], result.value * 0.999), "better than"),
        (lambda result: dict.fromkeys(["value", "upper_bound"], result.value * 1.000001), "policy costs"),
        (lambda result: {"goal_probability": result.goal_probability * 0.999}, "the policy's is"),
    ],
)
def test_a_wrong_answer_is_noticed(monkeypatch, spoil, fault):
    task = draw_task(0)
    trial = Trial(Criterion("penalty", 500), {"costs": "total-cost", "gap": 1e-5}, 10**9, True, True)
    assert judge(task, trial).fault is None
    result, monitor = trials.execute(task, trial)
    monkeypatch.setattr(trials, "execute", lambda *_: (attrs.evolve(result, **spoil(result)), monitor))
    assert fault in judge(task, trial).fault
