"""The entry points of the installed distributions.

`importlib.metadata` takes a tenth of a small run just to import, so ordinary installations are read
directly, and it is called only for what they cannot answer: archives, old eggs and import hooks.
"""

import os
import re
import sys
from collections.abc import Iterator
from functools import cache, reduce
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

_GROUP = "ssplan"
_SECTION = re.compile(rf"^\[{_GROUP}\]\s*$(.*?)(?=^\[|\Z)", re.M | re.S)


class EntryPoint(NamedTuple):
    name: str
    value: str
    package: str
    version: str | None

    def load(self) -> object:
        module, _, attributes = self.value.partition("[")[0].partition(":")
        return reduce(getattr, attributes.replace(".", " ").split(), import_module(module.strip()))


@cache
def entry_points() -> tuple[EntryPoint, ...]:
    hooked = any(
        finder is not PathFinder and hasattr(finder, "find_distributions") for finder in sys.meta_path
    )
    if hooked or any(entry.endswith(".egg") or Path(entry).is_file() for entry in map(str, sys.path)):
        return tuple(_from_importlib())
    return tuple(entry for folder in _metadata_folders() for entry in _from_folder(folder))


def installed_version(package: str) -> str | None:
    """The version of a distribution that has plugins, as ssplan itself has."""
    return next((entry.version for entry in entry_points() if entry.package == package), None)


def _from_importlib() -> Iterator[EntryPoint]:
    from importlib import metadata

    origins = cache(lambda distribution: (distribution.name, distribution.version))
    for entry in metadata.entry_points(group=_GROUP):
        yield EntryPoint(entry.name, entry.value, *origins(entry.dist))


def _metadata_folders() -> list[str]:
    """The first folder of each distribution along the path, which is the one whose code gets imported."""
    folders: dict[str, str] = {}
    for place in sys.path:
        try:
            names = sorted(os.listdir(place or "."))  # noqa: PTH208 (a Path for every file is slow)
        except OSError:
            continue
        for name in names:
            if name.lower().endswith((".dist-info", ".egg-info")):
                distribution = name.rpartition(".")[0].partition("-")[0].lower().replace(".", "_")
                folders.setdefault(distribution, f"{place or '.'}/{name}")
    return list(folders.values())


def _from_folder(folder: str) -> Iterator[EntryPoint]:
    section = _SECTION.search(_text(folder, "entry_points.txt"))
    if section is None:
        return
    metadata = _text(folder, "METADATA") or _text(folder, "PKG-INFO")
    name, version = (re.search(rf"^{field}: *(\S+)", metadata, re.M) for field in ("Name", "Version"))
    for entry, value in re.findall(r"^\s*([^#=\s][^=\n]*?) *= *(.+)$", section[1], re.M):
        yield EntryPoint(
            entry, value.strip(), name[1] if name else Path(folder).stem, version[1] if version else None
        )


def _text(folder: str, name: str) -> str:
    try:
        with open(f"{folder}/{name}", encoding="utf-8", errors="replace") as file:  # noqa: PTH123
            return file.read()
    except OSError:
        return ""
