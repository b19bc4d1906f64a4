"""The expansions as a user runs them, with small stand-ins for the FF program."""

import os
import tempfile
import time
from pathlib import Path

import pytest

import ssplan
from ssplan import log
from ssplan.errors import UsageError

TASK = """(define (domain d) (:predicates (at ?p) (path ?p ?q))
  (:action walk :parameters (?p ?q) :precondition (and (at ?p) (path ?p ?q))
    :effect (probabilistic 1/4 (and (not (at ?p)) (at ?q)))))
(define (problem p) (:objects a b c d e f)
  (:init (at a) (path a b) (path b c) (path c d) (path d e) (path e f)) (:goal (at f)))"""
ONE_STEP = "(define (domain d) (:predicates (g)) (:action a :effect (g))) (define (problem p) (:goal (g)))"
RISKY = """(define (domain d) (:predicates (ready) (half) (g))
  (:action try :precondition (ready) :effect (and (not (ready)) (probabilistic 0.8 (g) 0.2 (half))))
  (:action finish :precondition (and (half) (ready)) :effect (g)))
(define (problem p) (:init (ready)) (:goal (g)))"""
PLAN = "echo 'ff: found legal plan as follows'; echo 'step    0: "


@pytest.fixture
def warnings(monkeypatch):
    messages = []
    monkeypatch.setattr(log, "warning", messages.append)
    return messages


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Makes a shell script the FF program, and checks that no temporary files stay behind."""
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))

    def install(script):
        path = tmp_path / "my ff; really"
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        monkeypatch.setenv("SSPLAN_FF", str(path))
        return path

    yield install
    assert not list(scratch.iterdir())


def solve(text, expansion, **settings):
    return ssplan.solve(text, expansion=expansion, heuristic="zero", **settings)


def test_one_plan_expands_the_whole_path():
    result = solve(TASK, "ff-ao:binary=built-in")
    assert result.value == pytest.approx(20)
    assert (result.statistics["ff_planner"], result.statistics["ff_calls"]) == ("built-in", 1)


def test_likely_outcomes_fall_back_to_all_outcomes():
    statistics = solve(TASK, "ff-mlo:binary=built-in").statistics
    assert (statistics["ff_calls"], statistics["ff_plans"], statistics["ff_dead_ends"]) == (2, 1, 0)


def two_ways(effect, other=""):
    return f"""(define (domain d) (:predicates (g) (x)) (:action a :effect {effect}) {other})
        (define (problem p) (:goal (and (g) (not (x)))))"""


@pytest.mark.parametrize("program", [None, "echo 'problem proven unsolvable'", f"{PLAN}A0'"])
@pytest.mark.parametrize(
    ("effect", "calls"),
    [
        # Each draw is likely to fail, but not both: 1 - 0.6^2 = 0.64.
        ("(and (probabilistic 0.4 (g)) (probabilistic 0.4 (g)))", 1),
        # The likeliest branch succeeds, but the two others both change nothing.
        ("(probabilistic 0.4 (g) 0.3 (when (g) (x)))", 2),
    ],
)
def test_plain_plans_for_the_likeliest_successor(stand_in, program, effect, calls):
    if program:  # The second call is the one for all outcomes.
        stand_in(f"if grep -q :action domain.pddl; then {program}; else echo 'problem proven unsolvable'; fi")
    statistics = solve(
        two_ways(effect), "ff-mlo" if program else "ff-mlo:binary=built-in", plain=True
    ).statistics
    assert statistics["ff_calls"] == calls


@pytest.mark.parametrize(("plain", "actions"), [(True, 2), (False, 1)])
def test_only_plain_keeps_a_step_for_which_there_is_a_better_one(stand_in, plain, actions):
    better = "(:action b :precondition (not (g)) :effect (probabilistic 0.9 (g)))"
    stand_in(f"{PLAN}A0'")
    result = solve(two_ways("(probabilistic 0.6 (g))", better), "ff-mlo", plain=plain)
    assert result.value == pytest.approx(1 / 0.9)
    assert (result.statistics["ff_plans"], result.statistics["actions"]) == (1, actions)


def test_metric_ff_is_asked_for_the_standard_search(stand_in, warnings, tmp_path):
    refusal = "echo 'Error! Optimization criterion not established.'"
    stand_in(
        f"""echo "$5 $6" >> {tmp_path}/calls; test "$5 $6" = "-s 0" || {{ {refusal}; exit 1; }}
        if grep -q "(:init (yes) (p" "$4" && [ ! -e seen ]; then touch seen; {PLAN}A0'
        else echo 'problem proven unsolvable'; fi"""
    )
    assert solve(RISKY, "ff-ao").value == pytest.approx(1 + 0.2 * 500)
    assert ((tmp_path / "calls").read_text().split("\n"), warnings) == ([" ", "-s 0", "-s 0", ""], [])


def test_a_proof_marks_a_dead_end():
    result = solve(RISKY, "ff-mlo:binary=built-in")
    assert result.value == pytest.approx(1 + 0.2 * 500)
    assert result.statistics["ff_dead_ends"] == 1


def test_without_a_program_the_built_in_search_runs(monkeypatch, tmp_path):
    monkeypatch.delenv("SSPLAN_FF", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert solve(TASK, "ff-ao").statistics["ff_planner"] == "built-in"


def test_a_named_program_that_is_missing_is_an_error(monkeypatch, tmp_path):
    with pytest.raises(UsageError, match="the option 'binary' names"):
        solve(TASK, f"ff-ao:binary={tmp_path}/ff")
    monkeypatch.setenv("SSPLAN_FF", str(tmp_path))
    with pytest.raises(UsageError, match="SSPLAN_FF names"):
        solve(TASK, "ff-ao")


def test_a_plan_counts_whatever_the_exit_code(stand_in, warnings):
    path = stand_in(
        f'test "$1 $3" = "-o -f" && grep -q :action "$2" && grep -q :init "$4" && {PLAN}A0\'; exit 1'
    )
    statistics = solve(ONE_STEP, "ff-ao").statistics
    assert (statistics["ff_planner"], statistics["ff_plans"], warnings) == (str(path), 1, [])


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("kill -SEGV $$", "signal 11"),
        ("exit 0", "printed nothing"),
        ("printf 'too many \\377 operators!'", "too many"),
        ("yes", "without end"),
        (f"{PLAN}FLY AWAY'", "unknown step"),
        (f"{PLAN}A0'; echo '1: A0'", "not applicable"),
        ("echo 'ff: goal can be simplified to TRUE. The empty plan solves it'", "does not reach a goal"),
        ("echo 'best first search space empty! problem proven unsolvable.'", "called a state unsolvable"),
    ],
)
def test_a_failing_program_costs_warnings_and_never_the_value(stand_in, warnings, script, cause):
    stand_in(script)
    result = solve(TASK, "ff-ao")
    assert result.value == pytest.approx(20)
    assert result.statistics["ff_calls"] == len(warnings) == 3
    assert cause in warnings[0]
    assert "no longer called" in warnings[-1]


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="there is no /proc")
def test_a_slow_program_is_ended_with_its_children(stand_in, warnings, tmp_path):
    stand_in(f"sleep 600 & echo $! > {tmp_path}/pid; wait")
    assert solve(ONE_STEP, "ff-ao:timeout=1").value == 1
    assert "more than 1 s" in warnings[0]
    status = Path("/proc", (tmp_path / "pid").read_text().strip(), "stat")
    for _ in range(500):
        try:
            if status.read_text().split()[2] == "Z":
                return
        except OSError:
            return
        time.sleep(0.01)
    os.kill(int(status.parent.name), 9)
    pytest.fail("the program's child is still running")


def test_a_search_that_reaches_its_limit_marks_no_dead_end(warnings):
    result = solve(TASK, "ff-ao:binary=built-in,states=1")
    assert result.value == pytest.approx(20)
    assert "limit of 1 states" in warnings[0]
