"""The part of a run that happens in a Dask worker: check the inputs, and hand the run to a launcher."""

import contextlib
import json
import os
import queue
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Final

import attrs

from ssplan.errors import InputError, SsplanError, UsageError
from ssplan.plugins.commands.experiment._fingerprint import OWN_PACKAGE, file_digest, package_digest

_LAUNCHER: Final = "ssplan.plugins.commands.experiment._launcher"
_ONE_THREAD: Final = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_ATTEMPTS: Final = 2
_SECONDS_BETWEEN_LOOKS: Final = 0.5


def seconds_until_killed(time_limit: float) -> float:
    """A run stops itself at its limit. This is for one that does not."""
    return time_limit * 1.1 + 1


@attrs.frozen(kw_only=True)
class Job:
    settings: dict[str, Any]
    """All of them, as resolved."""
    given: dict[str, Any]
    """Those that the experiment sets. A run picks some defaults by the model, unless they are named."""
    folder: str
    """Where the run starts, so that relative paths in options mean what they do in the experiment file."""
    files: dict[str, str]
    """The digest that each input file must have."""
    packages: dict[str, str]
    """The digest that each installed package must have."""
    plugins: dict[str, bytes]
    """The path and the content of each plugin file."""


class _Abandoned(Exception):
    """The worker is closing, and must not keep its job alive for a run whose result nobody gets."""


class _Launcher:
    """A process that forks one run at a time. It ends, and ends its run, when its input is closed."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", _LAUNCHER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD,
            # A signal to the whole command must leave the launcher alive to end its run.
            start_new_session=True,
        )

    def run(self, request: dict[str, Any], is_wanted: Callable[[], bool]) -> dict[str, Any] | None:
        """The run's result, or None if the launcher is gone or the result is not wanted any more."""
        assert self._process.stdin and self._process.stdout
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            self._process.stdin.flush()
            while is_wanted():
                if select.select([self._process.stdout], [], [], _SECONDS_BETWEEN_LOOKS)[0]:
                    if (answer := self._process.stdout.readline()).endswith(b"\n"):
                        return dict(json.loads(answer))
                    break
        self.close()
        return None

    def close(self) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._process.communicate()


_idle: queue.SimpleQueue[tuple[str, _Launcher]] = queue.SimpleQueue()


def announce_and_perform(job: Job, experiment: str, position: int) -> dict[str, Any]:
    """Tells the command which worker has begun the run, in case that worker is lost."""
    from distributed import Reschedule, get_worker

    worker = get_worker()
    worker.log_event(experiment, {"began": [position, str(worker.name)]})

    def is_wanted() -> bool:
        return worker.status.name not in ("closing", "closed", "failed")

    try:
        return perform(job, experiment, is_wanted)
    except _Abandoned:
        raise Reschedule from None


def perform(job: Job, experiment: str, is_wanted: Callable[[], bool] = lambda: True) -> dict[str, Any]:
    """The result of a run, whatever becomes of it. An exception means that no result may be stored.

    `experiment` is new for each command, so that a long-lived worker never runs code that it loaded earlier.
    """
    _check_inputs(job)
    with contextlib.ExitStack() as stack:
        plugins = [_plugin_file(Path(path), content, stack) for path, content in job.plugins.items()]
        request = {"settings": job.settings, "given": job.given | {"plugin": plugins}, "folder": job.folder}
        for _ in range(_ATTEMPTS):
            if (launcher := _idle_launcher(experiment)) is None:
                _check_package(OWN_PACKAGE, job)
                launcher = _Launcher()
            if (result := launcher.run(request, is_wanted)) is not None:
                _idle.put((experiment, launcher))
                _check_inputs(job)
                return result
            time.sleep(_SECONDS_BETWEEN_LOOKS)  # Whatever ended the launcher may be ending this worker too.
            if not is_wanted():
                raise _Abandoned
    raise SsplanError("the process that starts the runs ended unexpectedly, twice")


def _idle_launcher(experiment: str) -> _Launcher | None:
    with contextlib.suppress(queue.Empty):
        while True:
            owner, launcher = _idle.get_nowait()
            if owner == experiment:
                return launcher
            launcher.close()
    return None


def _check_inputs(job: Job) -> None:
    for path, digest in job.files.items():
        if file_digest(Path(path)) != digest:
            raise InputError(f"{path} has changed since the experiment started; run the command again")
    # A launcher loads ssplan once, but each run imports other packages anew.
    for package in job.packages.keys() - {OWN_PACKAGE}:
        _check_package(package, job)


def _check_package(package: str, job: Job) -> None:
    if package_digest(package, built=False) != job.packages[package]:
        raise UsageError(
            f"a worker's copy of the package '{package}' is missing, or differs from the one that the "
            "experiment started with"
        )


def _plugin_file(path: Path, content: bytes, stack: contextlib.ExitStack) -> str:
    """The original if this worker sees it unchanged, so that it finds the files beside it; else a copy."""
    with contextlib.suppress(OSError):
        if path.read_bytes() == content:
            return str(path)
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ssplan-"))) / path.name
    copy.write_bytes(content)
    return str(copy)
