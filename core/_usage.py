"""CPU time and memory of this process and its children, from /proc where there is one."""

import os
import resource
import sys
import time
from pathlib import Path


class Usage:
    def __init__(self, whole_process: bool) -> None:
        self.children: set[int] = set()
        self._clock = time.process_time if whole_process else time.thread_time
        # What a wrapper script waited for before it became this process is no part of the run.
        self._start = _reaped_seconds() + (0.0 if whole_process else self._clock())

    def cpu_seconds(self) -> float:
        running = sum(_running_seconds(pid) for pid in tuple(self.children))
        return self._finished_seconds() + running - self._start

    def resident_bytes(self) -> int:
        own = _memory_figure("self", b"VmRSS:") or self.peak_bytes()
        return own + sum(_memory_figure(pid, b"VmRSS:") for pid in tuple(self.children))

    def peak_bytes(self) -> int:
        # ru_maxrss survives exec, so it can be the parent's figure; /proc's is our own.
        unit = 1 if sys.platform == "darwin" else 1024
        return _memory_figure("self", b"VmHWM:") or resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit

    def _finished_seconds(self) -> float:
        return self._clock() + _reaped_seconds()


def _reaped_seconds() -> float:
    reaped = resource.getrusage(resource.RUSAGE_CHILDREN)
    return reaped.ru_utime + reaped.ru_stime


def _read_proc(pid: int | str, name: str) -> bytes:
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()
    except OSError:
        return b""


def _memory_figure(pid: int | str, label: bytes) -> int:
    _, found, rest = _read_proc(pid, "status").partition(label)
    return int(rest.split(maxsplit=1)[0]) * 1024 if found else 0


def _running_seconds(pid: int) -> float:
    fields = _read_proc(pid, "stat").rpartition(b")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK") if fields else 0.0
