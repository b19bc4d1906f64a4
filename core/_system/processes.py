"""A process's CPU time and memory: from /proc, or from psutil on systems without one, such as macOS."""

import os
import resource
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

_PROC = Path("/proc")


def cpu_seconds(pid: int) -> float | None:
    """The time of a process and of the children that it has waited for; None once it has been reaped."""
    if _is_mounted(_PROC):
        fields = _read(pid, "stat").rpartition(b")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK") if fields else None
    with suppress(ImportError):
        import psutil

        with suppress(psutil.Error, OSError):
            return float(sum(psutil.Process(pid).cpu_times()[:4]))
    return None


def resident_bytes(pid: int | None) -> int:
    """The resident memory of a process, or of this one for None."""
    if _is_mounted(_PROC):
        return _status_bytes(pid, b"VmRSS:")
    with suppress(ImportError):
        import psutil

        with suppress(psutil.Error, OSError):
            return int(psutil.Process(pid).memory_info().rss)
    return peak_bytes() if pid is None else 0


def peak_bytes() -> int:
    # ru_maxrss survives exec, so it can be the parent's figure; /proc's is our own.
    unit = 1 if sys.platform == "darwin" else 1024
    return _status_bytes(None, b"VmHWM:") or resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


@cache
def _is_mounted(proc: Path) -> bool:
    return (proc / "self/stat").exists()


def _read(pid: int | None, name: str) -> bytes:
    try:
        return (_PROC / f"{pid or 'self'}/{name}").read_bytes()
    except OSError:
        return b""


def _status_bytes(pid: int | None, label: bytes) -> int:
    _, found, rest = _read(pid, "status").partition(label)
    return int(rest.split(maxsplit=1)[0]) * 1024 if found else 0
