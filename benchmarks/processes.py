"""Runs a command and measures it."""

import math
import os
import resource
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_SCRIPT = Path(sys.executable).with_name("ssplan")
SSPLAN = [str(_SCRIPT)] if _SCRIPT.exists() else [sys.executable, "-m", "ssplan"]
_RSS_UNITS_PER_MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10
_running: set[int] = set()


@dataclass(frozen=True)
class Measurement:
    exit_code: int
    seconds: float
    """CPU time of the whole process, and of the children that it waited for."""
    megabytes: float
    """The peak resident memory of the largest of them."""
    output: str
    errors: str


def measure(command: list[str], time_limit: float) -> Measurement:
    """The command is killed, with its children, if it stays well past `time_limit`."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, start_new_session=True
        )
        _running.add(child.pid)
        if sys.platform == "linux":
            with suppress(ProcessLookupError):
                resource.prlimit(child.pid, resource.RLIMIT_CPU, (math.ceil(time_limit) + 2,) * 2)
        timer = threading.Timer(10 * time_limit + 30, _kill, [child.pid])
        timer.start()
        _, status, usage = os.wait4(child.pid, 0)
        timer.cancel()
        _running.discard(child.pid)
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / _RSS_UNITS_PER_MEGABYTE
        return Measurement(child.returncode, seconds, megabytes, output.read(), errors.read())


def kill_running() -> None:
    for process in tuple(_running):
        _kill(process)


def _kill(process: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process, signal.SIGKILL)
