"""Both planners find a plan exactly where there is one, on generated tasks."""

import os
import shutil
from itertools import pairwise
from pathlib import Path

import pytest
from ppddl_reference import explore_ssp
from ppddl_tasks import generated_task

from ssplan.ground import GroundSSP
from ssplan.monitor import Monitor
from ssplan.plugins.expansions.ff._external import ExternalFF, read_steps
from ssplan.plugins.expansions.ff._planner import NoAnswer
from ssplan.plugins.expansions.ff._rollout import most_likely
from ssplan.plugins.expansions.ff._search import Search
from ssplan.plugins.formats.ppddl import read
from ssplan.source import Source

FF = shutil.which(os.environ.get("SSPLAN_FF") or "ff")
needs_ff = pytest.mark.skipif(FF is None, reason="the FF program is not installed")
TRANSCRIPTS = Path(__file__).parents[5] / "shared" / "ff-transcripts"
SEEDS = range(*map(int, os.environ.get("SSPLAN_TEST_SEEDS", "0:30").split(":")))


def check_planner(planner, task, most_states=1000, likeliest_only=False):
    ssp = GroundSSP(task)
    graph = explore_ssp(ssp)
    steps = {
        state: {
            (name, successor)
            for name, (_, row) in (choices or {}).items()
            for successor in ([max(row, key=row.get)] if likeliest_only else row)
        }
        for state, choices in graph.items()
    }
    successors = {state: {successor for _, successor in steps[state]} for state in graph}
    solvable = {state for state in graph if graph[state] is None}
    while grown := {state for state in graph.keys() - solvable if successors[state] & solvable}:
        solvable |= grown
    for state in list(graph)[:most_states]:
        plan = planner.plan(ssp.state_facts(state))
        assert (plan is not None) == (state in solvable)
        if plan is not None:
            path = [state, *map(ssp.state_of, plan.states)]
            path = path[: [ssp.is_goal(each) for each in path].index(True) + 1]
            for (before, after), action in zip(pairwise(path), plan.actions, strict=False):
                assert (task.action_names[action], after) in steps[before]


def both_determinisations(seed):
    task = read(Source(problem=generated_task(seed)[0]))
    return task, most_likely(task)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_built_in_search(seed):
    for task in both_determinisations(seed):
        check_planner(Search(task, 10_000, Monitor()), task)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_built_in_search_over_likeliest_successors(seed):
    task = read(Source(problem=generated_task(seed)[0]))
    check_planner(Search(task, 10_000, Monitor(), likeliest_only=True), task, likeliest_only=True)


@needs_ff
@pytest.mark.parametrize("seed", SEEDS)
def test_the_real_program(seed, tmp_path, monkeypatch):
    if seed % 2:  # These tasks are too small to be lifted otherwise.
        monkeypatch.setattr("ssplan.plugins.expansions.ff._pddl._MOST_LEFT_GROUND", 0)
    for task in both_determinisations(seed):
        check_planner(ExternalFF(FF, task, tmp_path, 10, Monitor()), task, 12)


@needs_ff
@pytest.mark.parametrize(
    ("objects", "action", "goal"),
    [
        (40, ":effect (forall (?x) (probabilistic 0.1 (p ?x) 0.1 (not (p ?x))))", "(forall (?x) (p ?x))"),
        (
            12,
            ":parameters (?a ?b ?c) :effect (and (p ?a) (r ?b ?c))",
            "(forall (?x ?y) (and (p ?x) (r ?x ?y)))",
        ),
        (2, ":parameters (?a ?b) :effect (wide ?a ?b ?a ?b ?a ?b ?a)", "(wide o0 o1 o0 o1 o0 o1 o0)"),
    ],
    ids=["3^40 outcomes", "1728 actions", "arity 7"],
)
def test_tasks_that_would_be_past_ffs_limits_if_written_plainly(tmp_path, objects, action, goal):
    text = f"""(define (domain d) (:predicates (p ?a) (r ?a ?b) (wide ?a ?b ?c ?d ?e ?f ?g))
        (:action a {action}))
        (define (problem p) (:objects {" ".join(f"o{n}" for n in range(objects))}) (:goal {goal}))"""
    ssp = GroundSSP(read(Source(problem=text)))
    plan = ExternalFF(FF, ssp.task, tmp_path, 30, Monitor()).plan(ssp.state_facts(0))
    assert ssp.is_goal(ssp.state_of(plan.states[-1]))


@pytest.mark.skipif(not TRANSCRIPTS.is_dir(), reason="there is no ../shared")
def test_what_the_real_program_printed():
    lengths = {
        "plan-12-steps": 12,
        "plan-found": 2,
        "plan-one-step": 1,
        "plan-after-ehc-failure": 4,
        "crlf": 2,
    }
    lengths |= dict.fromkeys(("disjunctive-goal", "empty-and-effect", "empty-and-precondition"), 1)
    lengths |= dict.fromkeys(("long-name-200", "long-name-300", "long-name-1000"), 1)
    lengths |= dict.fromkeys(("goal-already-true", "goal-simplifies-true"), 0)
    for path in TRANSCRIPTS.glob("*/stdout"):
        if path.parent.name in lengths:
            assert len(read_steps(path.read_text())) == lengths[path.parent.name]
        elif path.parent.name in ("goal-simplifies-false", "unsolvable-after-search"):
            assert read_steps(path.read_text()) is None
        else:
            with pytest.raises(NoAnswer):
                read_steps(path.read_text())
