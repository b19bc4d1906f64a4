"""Finds and reads PPDDL files."""

import codecs
import re
from pathlib import Path

from ssplan.errors import InputError
from ssplan.files import read_text
from ssplan.plugins.formats.ppddl._limits import Limits


def _as_latin_1(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("latin-1"), error.end


codecs.register_error("ssplan-latin-1", _as_latin_1)


def find_domain(problem: Path) -> Path | None:
    """The file that holds a problem's domain: the problem's own, one beside it, or None."""
    return problem if "domain" in _parts_defined(problem) else domain_beside(problem)


def holds_only_domain(path: Path) -> bool:
    """Whether a file defines a domain and no problem. False for a file that cannot be read."""
    return _parts_defined(path) == {"domain"}


def domain_beside(problem: Path) -> Path | None:
    for name in domain_names(problem):
        path = problem.parent / name
        try:
            if path != problem and path.is_file():
                return path
        except OSError:  # The name is too long.
            continue
    return None


def domain_names(problem: Path) -> list[str]:
    """The names that a problem's domain file may have, the most specific first."""
    stem = problem.stem
    stems = [f"{stem}-domain", f"{stem}_domain", f"domain_{stem}", f"domain-{stem}"]
    if "problem" in stem:
        stems.append("domain".join(stem.rsplit("problem", 1)))
    stems += [f"{stem[:3]}-domain", "domain"]
    suffixes = (problem.suffix, ".pddl", ".ppddl")
    return list(dict.fromkeys(stem + suffix for stem in stems for suffix in suffixes))


def read_file(path: Path, limits: Limits) -> str:
    """Bytes that are not UTF-8 are read as Latin-1."""
    too_large = limits.refusal("max_bytes", f"{path}: the file has", "bytes")
    return read_text(path, "file", InputError, limits.max_bytes, errors="ssplan-latin-1", too_large=too_large)


def _parts_defined(path: Path) -> set[str]:
    try:
        text = re.sub(r";[^\r\n]*", "", read_file(path, Limits(max_bytes=1 << 28))).lower()
    except InputError:
        return set()
    return set(re.findall(r"\(\s*define\s*\(\s*(domain|problem)\b", text))
