import os
import pty
import resource
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from command_line import DELIVERY, finish, plugin_file, spawn, start

READY = "print('ready', file=sys.stderr, flush=True)"
# Ways for a plugin to take for ever: in Python, and in native code.
STALLS = {
    "python": f"def estimate(self, state):\n        {READY}\n        while True: pass",
    "native": f"def estimate(self, state):\n        import hashlib; {READY}\n"
    "        hashlib.pbkdf2_hmac('sha512', b'', b'', 2**31 - 1)",
}


@pytest.fixture
def endless(tmp_path):
    """Arguments for a search of 2^40 states. The lamps differ, so that no two states are symmetric."""
    lamps = " ".join(f"(on{n})" for n in range(40))
    actions = " ".join(f"(:action switch{n} :effect (probabilistic 0.{50 + n} (on{n})))" for n in range(40))
    (tmp_path / "lamps.pddl").write_text(
        f"(define (domain lamps) (:predicates {lamps}) {actions})"
        f"(define (problem all) (:domain lamps) (:init) (:goal (and {lamps})))"
    )
    return ["solve", tmp_path / "lamps.pddl", "--heuristic", "hmax", "--json"]


def check_cut_off(outcome, status, code):
    result = outcome.json
    assert (result["status"], outcome.code) == (status, code)
    assert result["value"] == pytest.approx(sum(100 / (50 + n) for n in range(40)))
    assert 1 <= result["lower_bound"] <= sum(100 / (50 + n) for n in range(40))
    assert result["statistics"]["generated_states"] > 0
    assert "Traceback" not in outcome.err


def test_time_limit(endless):
    check_cut_off(spawn(*endless, "--time-limit", 1.5), "time-limit", 23)


@pytest.mark.skipif(
    "SSPLAN_SANITIZE" in os.environ, reason="AddressSanitizer alone needs more than the limit"
)
def test_memory_limit(endless):
    check_cut_off(spawn(*endless, "--memory-limit", "90M"), "memory-limit", 22)


def test_a_failed_allocation_is_the_memory_limit(endless):
    def restrict():
        resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20))

    if "asan" in os.environ.get("LD_PRELOAD", ""):
        pytest.skip("AddressSanitizer reserves more than the limit")
    outcome = spawn(*endless, "--heuristic", "zero", preexec_fn=restrict)
    assert (outcome.json["status"], outcome.code) == ("memory-limit", 22)


@pytest.mark.parametrize(
    ("number", "status", "code"),
    [
        (signal.SIGINT, "interrupted", 130),
        (signal.SIGTERM, "interrupted", 130),
        (signal.SIGXCPU, "time-limit", 23),
    ],
)
def test_signals_end_a_search(endless, tmp_path, number, status, code):
    (tmp_path / "tell.py").write_text(
        "import sys, ssplan\n@ssplan.hookimpl\n"
        f"def ssplan_progress(progress):\n    if progress.states: {READY}\n"
    )
    process = start(*endless, "--plugin", tmp_path / "tell.py", "-q")
    assert process.stderr.readline() == "ready\n"
    process.send_signal(number)
    check_cut_off(finish(process), status, code)


@pytest.mark.parametrize("stall", STALLS)
def test_a_stuck_plugin_is_stopped_and_logged(cli, tmp_path, stall):
    arguments = ["solve", DELIVERY, "--plugin", plugin_file(tmp_path / "stuck.py", STALLS[stall])]
    process = start(*arguments, "--heuristic", "mine", "--json")
    assert process.stderr.readline() == "ready\n"
    process.send_signal(signal.SIGINT)
    outcome = finish(process)
    assert (outcome.json["status"], outcome.code) == ("interrupted", 130)
    outcome = spawn(*arguments, "--heuristic", "mine", "--json", "--time-limit", 0.7)
    assert (outcome.json["status"], outcome.code) == ("time-limit", 23)
    assert [entry["status"] for entry in cli("history", "--json").json] == ["time-limit", "interrupted"]


def read_until(descriptor, text):
    seen = ""
    with suppress(OSError):
        while text not in seen:
            seen += os.read(descriptor, 4096).decode(errors="replace")
    return seen


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_shows_live_progress(endless, no_color):
    ours, theirs = pty.openpty()
    process = start(*endless, "--time-limit", 20, stderr=theirs, env={"TERM": "xterm", "NO_COLOR": no_color})
    os.close(theirs)
    shown = read_until(ours, " states, optimum between")
    process.send_signal(signal.SIGINT)
    shown += read_until(ours, "the end")
    os.close(ours)
    assert finish(process).json["status"] == "interrupted"
    assert " MB" in shown
    assert "\x1b[?25h" in shown  # the cursor is back
    assert ("\x1b[36m" in shown) != bool(no_color)


def test_a_pipe_gets_plain_progress_lines(endless):
    process = start(*endless, "--time-limit", 20)
    line = process.stderr.readline()
    process.terminate()
    finish(process)
    assert " MB" in line
    assert "\x1b" not in line


def test_what_a_wrapper_did_before_it_became_ssplan_does_not_count():
    work = "import time\nwhile time.process_time() < 0.3: pass"
    report = "from ssplan.monitor import Monitor; import time\nm = Monitor(whole_process=True)\n"
    report += "print(m.cpu_seconds() - time.process_time())"
    script = '"$0" -c "$1"; exec "$0" -c "$2"'
    assert float(subprocess.check_output(["sh", "-c", script, sys.executable, work, report])) <= 0


@pytest.mark.parametrize("hard", [resource.RLIM_INFINITY, 2], ids=["soft", "hard"])
def test_the_systems_time_limit_in_the_grounder_is_a_time_limit(tmp_path, hard):
    # No odd cycle exists in a bipartite graph, which the grounder takes long to find out.
    sides = [[f"{side}{n}" for n in range(30)] for side in "lr"]
    edges = " ".join(f"(e {a} {b}) (e {b} {a})" for a in sides[0] for b in sides[1])
    names = [f"?{letter}" for letter in "abcdefg"]
    cycle = " ".join(f"(e {names[n - 1]} {names[n]})" for n in range(len(names)))
    (tmp_path / "p.pddl").write_text(
        f"(define (domain d) (:predicates (e ?a ?b) (done ?a))"
        f"(:action a :parameters ({' '.join(names)}) :precondition (and {cycle}) :effect (done ?a)))"
        f"(define (problem p) (:domain d) (:objects {' '.join(sides[0] + sides[1])}) (:init {edges})"
        "(:goal (done l0)))"
    )
    outcome = spawn(
        "solve",
        tmp_path / "p.pddl",
        "--json",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (2, hard)),
    )
    assert (outcome.json["status"], outcome.code) == ("time-limit", 23)
