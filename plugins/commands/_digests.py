"""Tells whether an input file has changed."""

import math
from pathlib import Path

QUICK_BYTES = 1 << 27
"""The size up to which hashing a file takes under a second."""


def digest(path: Path, max_bytes: float = math.inf) -> str:
    """A file's SHA-256, or its size and time of change if it is larger than `max_bytes`."""
    import hashlib

    status = path.stat()
    if status.st_size > max_bytes:
        return f"{status.st_size} bytes, changed at {status.st_mtime_ns} ns"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
