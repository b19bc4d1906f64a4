"""Reads users' text files, and writes files whole or not at all."""

import json
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ssplan.errors import SsplanError, UsageError


def read_text(
    path: Path,
    what: str,
    error_type: type[SsplanError],
    max_bytes: int,
    *,
    errors: str = "strict",
    too_large: str | None = None,
) -> str:
    """The file's text, in UTF-8, UTF-16 or UTF-32. `what` names the file in a message.

    `errors` is that of `bytes.decode`, and `too_large` replaces the message for a file past `max_bytes`.
    """
    data = bytearray()
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            # A pipe or a device has no size in advance.
            while size <= max_bytes and (block := file.read(1 << 20)):
                data += block
                size = len(data)
    except (OSError, ValueError) as error:
        raise error_type(f"cannot read the {what} {path}: {getattr(error, 'strerror', error)}") from None
    if size > max_bytes:
        raise error_type(too_large or f"the {what} {path} is larger than the limit of {max_bytes >> 20} MB")
    try:
        return data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise error_type(f"{path}, line {line}: the {what} is not text in {error.encoding.upper()}") from None


def check_writable(path: Path) -> None:
    """Refuses a place where `write_whole` would fail, before the work is done."""
    if os.path.isdir(path):  # noqa: PTH112 (pathlib raises on a name that is too long)
        raise UsageError(f"cannot write {path}: it is a folder")
    if not _is_stream(path) and not os.access(path.resolve().parent, os.W_OK):
        raise UsageError(f"cannot write {path}: its folder does not exist or is read-only")


def write_whole(path: Path, pieces: Iterable[str]) -> None:
    """Replaces the file by this text. If that fails, the file stays as it was."""
    with replacing(path) as file:
        file.writelines(piece.encode(errors="backslashreplace") for piece in pieces)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block ends without an error."""
    try:
        if _is_stream(path):
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        draft = target.with_name(f".ssplan-{os.urandom(8).hex()}.part")
        try:
            with draft.open("xb") as file:
                yield file
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def _is_stream(path: Path) -> bool:
    try:
        return not stat.S_ISREG(path.stat().st_mode)
    except OSError:
        return False
