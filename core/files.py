"""Reads users' text files, and writes files whole or not at all."""

import codecs
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ssplan.errors import SsplanError, UsageError


def read_text(path: Path, what: str, error_type: type[SsplanError], max_bytes: int) -> str:
    """The file's text, in UTF-8 or, behind a byte-order mark, UTF-16. `what` names it in a message."""
    data = bytearray()
    try:
        with path.open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > max_bytes
            while not too_large and (block := file.read(1 << 20)):
                data += block
                too_large = len(data) > max_bytes
    except (OSError, ValueError) as error:
        raise error_type(f"cannot read the {what} {path}: {getattr(error, 'strerror', error)}") from None
    if too_large:
        raise error_type(f"the {what} {path} is larger than the limit of {max_bytes >> 20} MB")
    try:
        return data.decode(
            "utf-16" if bytes(data[:2]) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig"
        )
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise error_type(f"{path}, line {line}: the {what} is not text in UTF-8") from None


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
