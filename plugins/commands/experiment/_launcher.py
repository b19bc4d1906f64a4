"""A program that reads runs from its input, and performs each in a forked process that it watches.

Importing the planner takes far longer than a small run, so that happens once, before any fork. The launcher
itself never solves anything and loads no plugin from outside, so every run starts from the same state.
A run stops itself at its limits; the launcher kills one that does not.
"""

import contextlib
import ctypes
import gc
import importlib
import json
import math
import os
import pkgutil
import resource
import select
import signal
import sys
import time
import traceback
from pathlib import Path
from typing import Any, Final, NoReturn

import psutil

import ssplan.plugins
from ssplan.errors import SsplanError
from ssplan.monitor import Monitor
from ssplan.plugins.commands.experiment import _machine
from ssplan.plugins.commands.experiment._worker import seconds_until_killed
from ssplan.registry import Registry
from ssplan.run import Run
from ssplan.settings import Settings

_SECONDS_BETWEEN_LOOKS: Final = 0.1
_SECONDS_FOR_A_SIGNAL: Final = 1
_OUTPUT_KEPT: Final = 2000
_STDIN: Final = 0
_SET_PARENT_DEATH_SIGNAL: Final = 1


def main() -> None:
    answers = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)
    machine = _machine.describe()
    _preload()
    for line in sys.stdin.buffer:
        result = _supervise(json.loads(line), answers.fileno())
        if result["status"] == "killed":
            # Slurm ends a job by signalling its processes one by one. Then this one must not get to answer,
            # so that the run is repeated.
            time.sleep(_SECONDS_FOR_A_SIGNAL)
        answer = json.dumps(result | {"machine": machine}).encode() + b"\n"
        try:
            while answer:
                answer = answer[answers.write(answer) :]
        except BrokenPipeError:
            return


def _preload() -> None:
    names = ["clingo"]  # The grounder imports it in the middle of a run.
    for kind in pkgutil.iter_modules(ssplan.plugins.__path__, "ssplan.plugins."):
        if kind.ispkg and kind.name != "ssplan.plugins.commands":
            below = pkgutil.walk_packages(importlib.import_module(kind.name).__path__, f"{kind.name}.")
            names += [module.name for module in below]
    for name in names:
        # The run that needs a broken module reports it.
        with contextlib.suppress(Exception):
            importlib.import_module(name)
    Registry().find("format", "ppddl")  # Fills the kernel's cache of installed packages.
    gc.freeze()


def _supervise(request: dict[str, Any], answers: int) -> dict[str, Any]:
    settings = request["settings"]
    result_in, result_out = os.pipe()
    output_in, output_out = os.pipe()
    if (pid := os.fork()) == 0:
        _be_the_run(request, result_out, output_out, unused=(result_in, output_in, answers))
    os.close(result_out)
    os.close(output_out)
    watch = _Watch(pid, settings["time_limit"], settings["memory_limit"])
    try:
        answer, output = watch.follow(result_in, output_in)
    finally:
        # The run leads a process group, which holds the programs that it started.
        for kill in (os.killpg, os.kill):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                kill(pid, signal.SIGKILL)
        _, status, usage = os.wait4(pid, 0)
        os.close(result_in)
        os.close(output_in)
    if answer.endswith(b"\n"):
        result: dict[str, Any] = json.loads(answer)
    else:
        result = watch.verdict or _sudden_end(os.waitstatus_to_exitcode(status))
        result["output"] = output.decode(errors="replace")
    seconds = max(usage.ru_utime + usage.ru_stime, watch.seconds)
    result.setdefault("statistics", {"seconds": {"total": seconds}, "peak_memory_mb": watch.peak_mb or None})
    result.setdefault("config", settings)
    return _within_limits(result, settings) | {"wall_seconds": time.monotonic() - watch.started}


class _Watch:
    """Reads what a run writes, and decides when it has gone too far past a limit."""

    def __init__(self, pid: int, time_limit: float | None, memory_limit: float | None) -> None:
        self._pid = pid
        self._most_seconds = seconds_until_killed(time_limit or math.inf)
        self._most_mb = (memory_limit or math.inf) * 1.1 + 32
        self.started = time.monotonic()
        self.seconds = self.peak_mb = 0.0
        self.verdict: dict[str, Any] | None = None

    def follow(self, result: int, output: int) -> tuple[bytes, bytes]:
        """Returns when the run has answered, has ended or must be killed."""
        read = {result: b"", output: b""}
        sources = [_STDIN, result, output]
        next_look = self.started + _SECONDS_BETWEEN_LOOKS
        while not read[result].endswith(b"\n") and self.verdict is None:
            ready, _, _ = select.select(
                sources, [], [], _SECONDS_BETWEEN_LOOKS if result in sources else 0.005
            )
            if _STDIN in ready:  # Nothing is sent during a run, so the worker is gone.
                raise SystemExit
            for source in ready:
                read[source] += (block := os.read(source, 1 << 16))
                if not block:
                    sources.remove(source)
            read[output] = read[output][-_OUTPUT_KEPT:]
            if not ready and self._has_ended() and not select.select(sources[1:], [], [], 0)[0]:
                break
            if time.monotonic() >= next_look:
                self._look()
                next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
        return read[result], read[output]

    def _has_ended(self) -> bool:
        try:
            return psutil.Process(self._pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    def _look(self) -> None:
        seconds = megabytes = 0.0
        with contextlib.suppress(psutil.Error):
            run = psutil.Process(self._pid)
            for process in [run, *run.children(recursive=True)]:
                with contextlib.suppress(psutil.Error):
                    seconds += sum(process.cpu_times()[:4])
                    megabytes += process.memory_info().rss / 2**20
        self.seconds, self.peak_mb = max(self.seconds, seconds), max(self.peak_mb, megabytes)
        if megabytes > self._most_mb:
            self.verdict = {"status": "memory-limit", "message": "it went past its limit and was killed"}
        elif seconds > self._most_seconds:
            self.verdict = {"status": "time-limit", "message": "it went past its limit and was killed"}
        elif time.monotonic() - self.started > 10 * self._most_seconds:
            self.verdict = {"status": "killed", "message": "it hung for ten times its time limit"}


def _sudden_end(code: int) -> dict[str, Any]:
    if code >= 0:
        return {"status": "crashed", "message": f"it exited with code {code} and no result"}
    status = "killed" if -code in (signal.SIGKILL, signal.SIGTERM) else "crashed"
    return {"status": status, "message": f"it ended by signal {-code} ({signal.strsignal(-code)})"}


def _within_limits(result: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    """An answer that came after a limit, between two polls, must not count towards coverage."""
    used = result["statistics"]
    if result["status"] in ("solved", "unsolvable"):
        if used["seconds"]["total"] > (settings["time_limit"] or math.inf):
            return result | {"status": "time-limit", "message": "it finished, but past its limit"}
        if used["peak_memory_mb"] > (settings["memory_limit"] or math.inf):
            return result | {"status": "memory-limit", "message": "it finished, but past its limit"}
    return result


def _be_the_run(request: dict[str, Any], result: int, output: int, unused: tuple[int, ...]) -> NoReturn:
    code = 1
    try:
        os.setpgid(0, 0)
        for descriptor in unused:
            os.close(descriptor)
        os.dup2(os.open(os.devnull, os.O_RDONLY), _STDIN)
        os.dup2(output, 1)
        os.dup2(output, 2)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # RLIMIT_CPU would also end an orphan, but it coarsens the CPU clock to the kernel's tick.
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        if Path(request["folder"]).is_dir():
            os.chdir(request["folder"])
        with os.fdopen(result, "wb") as file:
            file.write(json.dumps(_solve(request["given"])).encode() + b"\n")
        code = 0
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code)


def _solve(settings: dict[str, Any]) -> dict[str, Any]:
    try:
        registry = Registry()
        result = (
            Run(Settings.of(settings, registry), registry, Monitor(whole_process=True)).execute().to_json()
        )
    except SsplanError as error:
        return {"status": "error", "message": str(error), "exit_code": error.exit_code}
    except MemoryError:
        return {"status": "memory-limit"}
    except (Exception, SystemExit) as error:
        message = f"{type(error).__name__}: {error}"
        return {"status": "crashed", "message": message, "output": traceback.format_exc()[-_OUTPUT_KEPT:]}
    return result | {"status": "killed"} if result["status"] == "interrupted" else result


if __name__ == "__main__":
    main()
