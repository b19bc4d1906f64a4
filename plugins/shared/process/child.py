"""Runs a child process that counts towards the run's limits, and never outlives its caller."""

import contextlib
import math
import os
import resource
import select
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from ssplan.monitor import Monitor

_MILLISECONDS_BETWEEN_POLLS = 50
_BLOCK_BYTES = 1 << 20
_SECONDS_OF_CLOCK_ERROR = 0.2


def run_child(
    command: Sequence[str],
    consume: Callable[[bytes], object],
    monitor: Monitor,
    *,
    given: bytes = b"",
    folder: Path | None = None,
    timeout: float = math.inf,
) -> int:
    """Hands the child's standard output to `consume`, block by block, and returns its exit code.

    The child must read all of `given` before it writes. `timeout`, by the wall clock, raises `TimeoutError`.
    A child that fails at the system's limit on CPU time, `ulimit -t`, ends the run with `time-limit`.
    """
    deadline, seconds_before = time.monotonic() + timeout, monitor.cpu_seconds()
    pipe = subprocess.PIPE

    def poll() -> None:
        monitor.poll()
        if time.monotonic() > deadline:
            raise TimeoutError

    # In a group of its own, whatever the child starts can be ended with it.
    with (
        subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, cwd=folder, process_group=0
        ) as child,
        monitor.watching(child.pid),
    ):
        assert child.stdin is not None and child.stdout is not None
        try:
            with contextlib.suppress(BrokenPipeError), child.stdin:
                child.stdin.write(given)
            waiting = select.poll()
            waiting.register(child.stdout, select.POLLIN)
            while True:
                poll()
                if waiting.poll(_MILLISECONDS_BETWEEN_POLLS):
                    block = os.read(child.stdout.fileno(), _BLOCK_BYTES)
                    if not block:
                        break
                    consume(block)
            while child.returncode is None:
                poll()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.wait(_MILLISECONDS_BETWEEN_POLLS / 1000)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
    # The exit code does not tell, since a program may catch SIGXCPU, as clingo does.
    allowed = resource.getrlimit(resource.RLIMIT_CPU)[0]
    spent = monitor.cpu_seconds() - seconds_before
    if child.returncode and allowed != resource.RLIM_INFINITY and spent >= allowed - _SECONDS_OF_CLOCK_ERROR:
        monitor.stop("time-limit")
        monitor.poll()
    return child.returncode
