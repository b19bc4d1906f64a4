"""What a result records about where it was computed."""

import contextlib
import platform
import re
from importlib import metadata
from pathlib import Path
from typing import Any, Final

import psutil

_LIBRARIES: Final = ("numpy", "scipy", "clingo", "tarski")


def describe() -> dict[str, Any]:
    processor = platform.machine()
    with contextlib.suppress(OSError):
        if found := re.search(r"(?m)^model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            processor = found[1]
    versions = {"Python": platform.python_version()} | {name: version_of(name) for name in _LIBRARIES}
    return {
        "host": platform.node(),
        "processor": processor,
        "cores": psutil.cpu_count(),
        "memory_mb": psutil.virtual_memory().total >> 20,
        "system": platform.platform(),
        "versions": versions,
    }


def version_of(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"
