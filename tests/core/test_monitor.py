"""Who is charged for CPU time. Each test spends a known amount of it, so none depends on speed."""

import hashlib
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from ssplan._system import processes
from ssplan.errors import Stopped
from ssplan.monitor import Monitor
from ssplan.plugins.shared.process.background import in_background, in_child
from ssplan.plugins.shared.process.child import run_child

SPENT = 0.3
BURNING = [sys.executable, "-S", "-c", f"import time\nwhile time.process_time() < {SPENT}: pass"]
ENDLESS = partial(hashlib.pbkdf2_hmac, "sha512", b"", b"", 2**31 - 1)
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs the clocks of other threads")


def burn():
    end = time.thread_time() + SPENT
    while time.thread_time() < end:
        hashlib.sha256(bytes(1 << 16))


def wait_for(monitor, thread):
    while thread.is_alive():
        monitor.poll()
        thread.join(0.01)
    return monitor.cpu_seconds()


def started(work):
    thread = threading.Thread(target=work)
    thread.start()
    return thread


def test_a_thread_that_the_run_starts_counts():
    monitor = Monitor()
    assert wait_for(monitor, started(burn)) >= SPENT


@on_linux
def test_a_thread_that_was_there_before_does_not_count():
    go = threading.Event()
    thread = started(lambda: go.wait() and burn())
    monitor = Monitor()
    go.set()
    assert wait_for(monitor, thread) < SPENT / 2


@on_linux
@pytest.mark.parametrize(
    "work",
    [lambda _: burn(), lambda run: in_background(run, burn), lambda run: run_child(BURNING, print, run)],
    ids=["itself", "thread", "child"],
)
def test_runs_are_not_charged_for_each_other(work):
    charged = []

    def other_run():
        monitor = Monitor()
        work(monitor)
        charged.append(monitor.cpu_seconds())

    monitor = Monitor()
    started(other_run).join()
    assert monitor.cpu_seconds() < SPENT / 2
    assert charged[0] >= SPENT * 0.9


def test_a_monitor_counts_whichever_thread_polls_it():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(print).result()
        monitor = Monitor()
        pool.submit(lambda: (monitor.poll(), burn())).result()
        assert monitor.cpu_seconds() >= SPENT


def test_a_call_in_a_child_returns_or_raises():
    assert in_child(Monitor(), partial(divmod, 7, 2)) == (3, 1)
    assert in_child(Monitor(), partial(print, "noise")) is None
    with pytest.raises(ZeroDivisionError):
        in_child(Monitor(), partial(divmod, 7, 0))


@pytest.fixture(params=["proc", "psutil"])
def system(request, monkeypatch, tmp_path):
    if request.param == "psutil":
        pytest.importorskip("psutil")
        monkeypatch.setattr(processes, "_PROC", tmp_path)


def test_a_limit_kills_a_call_in_a_child(system):
    monitor, children = Monitor(time_limit=0.6), []
    monitor.listen(lambda _: children.extend(monitor.children()))
    with pytest.raises(Stopped, match="time-limit"):
        in_child(monitor, ENDLESS)
    with pytest.raises(ProcessLookupError):
        os.kill(children[0], 0)


@pytest.mark.skipif("SSPLAN_SANITIZE" in os.environ, reason="AddressSanitizer holds on to freed memory")
def test_memory_is_what_is_resident_now_with_the_children(system):
    monitor = Monitor()
    block = b"x" * (100 << 20)
    during = monitor.progress().memory_mb
    del block
    after = monitor.progress().memory_mb
    assert after < during - 80
    hoard = "import sys; block = b'x' * (100 << 20); print(flush=True); sys.stdin.read()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-S", "-c", hoard], **pipes) as child, monitor.watching(child.pid):
        child.stdout.readline()
        assert monitor.progress().memory_mb > after + 80
