"""Writing a policy is a part of the run."""

import signal

import pytest
from command_line import DELIVERY, finish, start

import ssplan
from ssplan.monitor import Monitor
from ssplan.policy.saving import save_within_limits

# Each of 30 objects is tried, and fixed if that failed: solved at once, with over 2^30 states in its policy.
ALIKE = f"""(define (domain d) (:predicates (tried ?x) (ok ?x))
  (:action try :parameters (?x) :precondition (not (tried ?x))
    :effect (and (tried ?x) (probabilistic 0.5 (ok ?x))))
  (:action fix :parameters (?x) :precondition (and (forall (?y) (tried ?y)) (not (ok ?x))) :effect (ok ?x)))
(define (problem p) (:domain d) (:objects {" ".join(f"o{n}" for n in range(30))}) (:init)
  (:goal (forall (?x) (ok ?x))))"""


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "task"
    folder.mkdir()
    (folder / "alike.pddl").write_text(ALIKE)
    (folder / "policy.json").write_text("old")
    return folder


def check_cut_off(result, folder, status):
    assert (result["status"], result["value"]) == (status, pytest.approx(45))
    assert result["lower_bound"] == pytest.approx(45, rel=1e-4)
    assert any("policy.json" in note for note in result["notes"])
    assert sorted(path.name for path in folder.iterdir()) == ["alike.pddl", "policy.json"]
    assert (folder / "policy.json").read_text() == "old"


def test_a_limit_ends_the_writing_and_keeps_the_answer(cli, folder):
    outcome = cli("solve", "task/alike.pddl", "--policy", "task/policy.json", "--time-limit", 2, "--json")
    assert outcome.code == 23
    assert outcome.json["statistics"]["seconds"]["total"] >= 2
    check_cut_off(outcome.json, folder, "time-limit")


def test_so_it_does_in_the_library(folder):
    result = ssplan.solve(folder / "alike.pddl", policy=folder / "policy.json", time_limit=2)
    assert result.statistics["seconds"]["total"] >= 2
    check_cut_off(result.to_json(), folder, "time-limit")


def test_a_signal_ends_the_writing(folder, tmp_path):
    hook = "import ssplan\n@ssplan.hookimpl\ndef ssplan_run_finished(): print('solved', flush=True)"
    (tmp_path / "tell.py").write_text(hook)
    arguments = ["--policy", folder / "policy.json", "--plugin", tmp_path / "tell.py", "--time-limit", 20]
    process = start("solve", folder / "alike.pddl", *arguments, "--json", "-q")
    assert process.stderr.readline() == "solved\n"
    process.send_signal(signal.SIGTERM)
    check_cut_off(finish(process).json, folder, "interrupted")


def test_a_small_policy_is_still_written_after_a_limit(tmp_path):
    result, monitor = ssplan.solve(DELIVERY), Monitor()
    monitor.stop("time-limit")
    assert save_within_limits(result, tmp_path / "p.json", monitor).notes == result.notes
    assert dict(ssplan.load_policy(tmp_path / "p.json", DELIVERY)) == dict(result.policy)


def test_a_file_that_cannot_be_written_loses_no_answer(cli, monkeypatch):
    def refuse(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("pathlib.Path.replace", refuse)
    outcome = cli("solve", DELIVERY, "--policy", "p.json", "--json")
    assert (outcome.code, outcome.json["status"]) == (36, "solved")
    assert "No space left" in outcome.err
