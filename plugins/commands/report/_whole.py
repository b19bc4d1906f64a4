"""Writes bytes whole or not at all; the kernel's `write_whole` takes only text."""

import contextlib
import os
from pathlib import Path

from ssplan.errors import SsplanError


def write_whole(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{os.getpid()}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        raise SsplanError(f"cannot write {path}: {error.strerror}") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
