"""Hashes of the inputs and the code that a result depends on."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Final

import attrs

import ssplan
import ssplan.plugins
from ssplan.errors import InputError
from ssplan.plugins.commands._digests import QUICK_BYTES, digest
from ssplan.registry import Registry

OWN_PACKAGE: Final = "ssplan"
_SOURCES: Final = (".py", ".pxd")
_BUILT: Final = (".so", ".pyd")
_NOT_IN_A_RUN: Final = ("ssplan/plugins/commands/", "ssplan/testing/")


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    try:
        status = path.stat()
        return _file_digest(path, status.st_ctime_ns, status.st_size)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


@lru_cache(maxsize=4096)
def _file_digest(path: Path, changed: int, size: int) -> str:
    return digest(path, QUICK_BYTES)


def package_digest(package: str, *, built: bool) -> str:
    """The hash of an installed package's version and source.

    `built` adds its compiled modules. Workers are compared without them, as each may have its own build.
    """
    suffixes = _SOURCES + _BUILT if built else _SOURCES
    files = {name: file_digest(path) for name, path in _files(package).items() if path.suffix in suffixes}
    try:
        return digest_of([metadata.version(package), files])
    except metadata.PackageNotFoundError:
        return "not installed"


@cache
def _files(package: str) -> dict[str, Path]:
    """The code of the top-level modules in which a package declares plugins."""
    if package == OWN_PACKAGE:
        own = _below("ssplan", Path(ssplan.__file__).parent)
        own |= _below("ssplan/plugins", Path(ssplan.plugins.__file__).parent)
        return {name: path for name, path in own.items() if not name.startswith(_NOT_IN_A_RUN)}
    files: dict[str, Path] = {}
    for entry in metadata.entry_points(group="ssplan"):
        top = entry.module.partition(".")[0]
        if entry.dist is None or entry.dist.name != package or (spec := find_spec(top)) is None:
            continue
        for folder in spec.submodule_search_locations or ():
            files |= _below(top, Path(folder))
        if spec.submodule_search_locations is None and spec.origin:
            files[top] = Path(spec.origin)
    return files


def _below(top: str, folder: Path) -> dict[str, Path]:
    paths = (path for path in folder.rglob("*.*") if path.suffix in _SOURCES + _BUILT and path.is_file())
    return {f"{top}/{path.relative_to(folder).as_posix()}": path for path in paths}


@attrs.frozen
class Code:
    """The code that one configuration runs."""

    digest: str
    packages: dict[str, str]
    """The source digest of each installed package, for a worker to compare with its own."""


class CodeIndex:
    """Knows where each plugin is declared, so that an edit repeats only the runs it affects."""

    def __init__(self, registry: Registry, files: Mapping[str, bytes]) -> None:
        self._files = files
        self._declared: dict[str, set[str]] = {}
        self._known: dict[frozenset[str], Code] = {}
        for item in registry.all():
            if item.package != OWN_PACKAGE:
                self._declared.setdefault(item.package, set()).add(item.plugin.name)
        self._always = {OWN_PACKAGE} | (files.keys() - self._declared.keys())
        # These kinds are chosen without being named.
        self._always |= {item.package for kind in ("format", "reduction") for item in registry.all(kind)}

    def code_for(self, texts: Iterable[str]) -> Code:
        """ssplan, whatever declares a plugin that `texts` name, and what that code names in turn."""
        named = frozenset(self._named_in("\n".join(texts)))
        if named not in self._known:
            origins = self._closure(named | self._always)
            packages = sorted(origins - self._files.keys())
            parts = [package_digest(package, built=True) for package in packages]
            parts += sorted(
                hashlib.sha256(self._files[name]).hexdigest() for name in origins & self._files.keys()
            )
            sources = {package: package_digest(package, built=False) for package in packages}
            self._known[named] = Code(digest_of(parts), sources)
        return self._known[named]

    def _named_in(self, text: str) -> set[str]:
        return {
            origin
            for origin, names in self._declared.items()
            if any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) for name in names)
        }

    def _closure(self, start: Iterable[str]) -> set[str]:
        reached = set(start)
        waiting = list(reached - {OWN_PACKAGE})
        while waiting:
            new = self._named_in(self._source(waiting.pop())) - reached
            reached |= new
            waiting += new
        return reached

    def _source(self, origin: str) -> str:
        if origin in self._files:
            return self._files[origin].decode(errors="replace")
        sources = (path for path in _files(origin).values() if path.suffix == ".py")
        return "\n".join(path.read_text(errors="replace") for path in sources)
