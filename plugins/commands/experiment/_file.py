"""Reads an experiment file into groups of problems, configurations and seeds."""

import glob
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Final

import attrs

from ssplan.config import read_toml
from ssplan.errors import InputError, UsageError, suggestion
from ssplan.plugins.formats.ppddl import holds_only_domain
from ssplan.plugins.formats.prism import PROPERTY_SUFFIXES
from ssplan.registry import Registry
from ssplan.settings import Settings

MAX_RUNS: Final = 10_000_000
_MAX_CONFIGURATIONS: Final = 10_000
_VERSION: Final = 1
_MAX_BYTES: Final = 1 << 24
_OWN_KEYS: Final = ("problems", "seeds", "groups", "configurations", "baseline", "plugin", "include", "slurm")
_OF_THE_PROBLEM: Final = ("property", "constants")
"""A list of these at the top of the file makes further problems, where any other makes configurations."""
_NOT_SETTINGS: Final = {
    "problem": "list the files under 'problems'",
    "seed": "list them under 'seeds', at the top of the file",
    "policy": "an experiment keeps no policies",
    "plugin": "name plugin files at the top of the file",
}


@attrs.frozen
class Group:
    name: str | None
    """None for the problems at the top of the file, whose folders name their domains."""
    files: list[Path]
    settings: dict[str, Any]
    variant: str = ""
    """What each list of values stands at, as it follows the names of the problems."""


@attrs.frozen
class Configuration:
    """One point of the grid."""

    table: str
    chosen: dict[str, str]
    """What each list of values stands at, as text."""
    settings: dict[str, Any]
    """What the table itself sets, and the lists at the top of the file."""

    @property
    def name(self) -> str:
        return " ".join([self.table, *(f"{key}={value}" for key, value in self.chosen.items())])

    @property
    def family(self) -> str:
        """Its value in a list of heuristics. The paper ranks and compares within one heuristic."""
        return " ".join(f"{k}={v}" for k, v in self.chosen.items() if k.partition(".")[0] == "heuristic")


@attrs.frozen(kw_only=True)
class Experiment:
    path: Path
    root: Path
    settings: dict[str, Any]
    groups: list[Group]
    configurations: list[Configuration]
    seeds: list[int]
    plugins: list[Path]
    registry: Registry
    """Has the plugin files loaded."""
    baseline: str | None
    slurm: dict[str, Any]


@contextmanager
def placed(place: object) -> Iterator[None]:
    """Starts the message of a usage error with where its cause is."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from None


def read(path: Path, root: Path | None = None, plugins: Sequence[Path] = ()) -> Experiment:
    """Problems are looked for under `root`, and every other file beside the experiment file."""
    top = _with_includes(path, ())
    folder = path.absolute().parent
    root = (root or folder).absolute()
    with placed(path):
        files = [folder / name for name in _texts(top.get("plugin", []), "plugin")] + list(plugins)
    files = list(dict.fromkeys(Path(os.path.realpath(file)) for file in files))
    registry = Registry()
    for file in files:
        registry.load_file(file)
    known = [key for key in Settings.declared(registry) if key not in _NOT_SETTINGS]
    with placed(path):
        shared = _settings({k: v for k, v in top.items() if k not in _OWN_KEYS}, [*known, *_OWN_KEYS])
        lists = {key: value for key, value in shared.items() if _varies(value)}
        variants: dict[str, Any] = {key: lists[key] for key in _OF_THE_PROBLEM if key in lists}
        tables = _tables(top, "configurations") or {"default": {}}
        baseline = top.get("baseline")
        if baseline is not None and baseline not in list(tables):
            raise UsageError(
                f"the baseline {baseline!r} is no configuration.{suggestion(str(baseline), tables)}"
            )
        if not isinstance(top.get("slurm", {}), dict):
            raise UsageError("slurm must be a table")
        return Experiment(
            path=path,
            root=root,
            settings={key: value for key, value in shared.items() if key not in lists},
            configurations=_configurations(tables, {k: lists[k] for k in lists if k not in variants}, known),
            seeds=_seeds(top.get("seeds", [0])),
            groups=_groups(top, root, known, variants),
            plugins=files,
            registry=registry,
            baseline=baseline,
            slurm=top.get("slurm", {}),
        )


def _with_includes(path: Path, above: tuple[str, ...]) -> dict[str, Any]:
    """A later file's keys, groups and configurations replace an earlier one's, and the file's own win."""
    own = read_toml(path, "experiment file", _VERSION, _MAX_BYTES)
    merged: dict[str, Any] = {}
    with placed(path):
        if (real := os.path.realpath(path)) in above:
            raise UsageError("the file includes itself")
        for name in _texts(own.pop("include", []), "include"):
            merged = _merged(merged, _with_includes(path.parent / name, (*above, real)))
        return _merged(merged, own)


def _merged(included: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    tables = {key: _tables(included, key) | _tables(own, key) for key in ("groups", "configurations")}
    return included | own | tables


def _texts(value: Any, key: str) -> list[str]:
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) and item and "\0" not in item for item in items):
        raise UsageError(f"{key} must be a path or a list of paths, not {value!r}")
    return items


def _tables(top: Mapping[str, Any], key: str) -> dict[str, dict[str, Any]]:
    tables = top.get(key, {})
    if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
        raise UsageError(f"{key} must hold named tables, such as [{key}.NAME]")
    return tables


def _settings(table: Mapping[str, Any], known: Sequence[str]) -> dict[str, Any]:
    for key in table:
        if key in _NOT_SETTINGS:
            raise UsageError(f"'{key}' cannot be set here: {_NOT_SETTINGS[key]}")
        if key in _OWN_KEYS:
            raise UsageError(f"'{key}' belongs at the top of the file, above the first table")
        if key not in known:
            raise UsageError(f"there is no setting '{key}'.{suggestion(key, known)}")
    return dict(table)


def _seeds(value: Any) -> list[int]:
    if not isinstance(value, list) or not value or not all(type(seed) is int for seed in value):
        raise UsageError("seeds must be a list of whole numbers, such as [0, 1, 2]")
    if len(set(value)) < len(value):
        raise UsageError("seeds lists a seed twice")
    return value


def _groups(
    top: Mapping[str, Any], root: Path, known: Sequence[str], variants: dict[str, Any]
) -> list[Group]:
    groups = []
    for name, table in _tables(top, "groups").items():
        with placed(f"[groups.{name}]"):
            settings = _settings({k: v for k, v in table.items() if k != "problems"}, [*known, "problems"])
            if not (files := _matches(table.get("problems", []), root, "domain" in top or "domain" in table)):
                raise UsageError("the group lists no problems")
            groups += _variants(name, files, variants | settings)
    grouped = {file for group in groups for file in group.files}
    listed = _matches(top.get("problems", []), root, "domain" in top)
    if others := [file for file in listed if file not in grouped]:
        groups[:0] = _variants(None, others, variants)
    if not groups:
        raise UsageError('no problems are listed; add a line such as problems = ["tireworld/p*.pddl"]')
    return groups


def _variants(name: str | None, files: list[Path], table: dict[str, Any]) -> list[Group]:
    """A group for each way to pick one value from every list."""
    groups: dict[str, Group] = {}
    for chosen, settings in _points(table):
        words = (
            text if key in _OF_THE_PROBLEM else f"{key.removeprefix('constants.')}={text}"
            for key, text in chosen.items()
        )
        group = Group(name, files, settings, "".join(f" {word}" for word in words))
        if groups.setdefault(group.variant, group) is not group:
            raise UsageError(f"'{group.variant.strip()}' is listed twice")
        if len(groups) > _MAX_CONFIGURATIONS:
            raise UsageError(f"the lists make more than {_MAX_CONFIGURATIONS:,} variants of a problem")
    return list(groups.values())


def _matches(patterns: Any, root: Path, has_domain: bool) -> list[Path]:
    """A file of properties is a problem only where `domain` names its model."""
    files: list[Path] = []
    for pattern in _texts(patterns, "problems"):
        expanded = os.path.expanduser(pattern)  # noqa: PTH111 (Path's own raises for an unknown user)
        if os.path.isfile(root / expanded):  # noqa: PTH113 (Path's own raises for a long name)
            found = [root / expanded]
        else:
            names = glob.glob(expanded, root_dir=root, recursive=True)  # noqa: PTH207 (takes absolute ones)
            found = [path for name in sorted(names) if (path := root / name).is_file()]
        found = [path for path in found if not holds_only_domain(path)]
        found = [path for path in found if has_domain or path.suffix.lower() not in PROPERTY_SUFFIXES]
        if not found:
            raise InputError(f"no problem file matches '{pattern}' under {root} (--root sets that folder)")
        files += found
    return list(dict.fromkeys(files))


def _configurations(
    tables: Mapping[str, dict[str, Any]], lists: dict[str, Any], known: Sequence[str]
) -> list[Configuration]:
    configurations: dict[str, Configuration] = {}
    for name, table in tables.items():
        with placed(f"[configurations.{name}]"):
            for chosen, settings in _points(lists | _settings(table, known)):
                point = Configuration(name, chosen, settings)
                if configurations.setdefault(point.name, point) is not point:
                    raise UsageError(f"'{point.name}' is listed twice")
                if len(configurations) > _MAX_CONFIGURATIONS:
                    raise UsageError(f"the grid has more than {_MAX_CONFIGURATIONS:,} configurations")
    return list(configurations.values())


def _varies(value: Any) -> bool:
    return isinstance(value, list) or (isinstance(value, dict) and any(map(_varies, value.values())))


def _points(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[dict[str, str], dict[str, Any]]]:
    """Each way to pick one value from every list: the picks as text, and the table that they make."""
    axes = [
        list(itertools.islice(_choices(prefix + key, value), _MAX_CONFIGURATIONS + 1))
        for key, value in table.items()
    ]
    for picks in itertools.product(*axes):
        chosen = {key: text for labels, _ in picks for key, text in labels.items()}
        yield chosen, {key: value for key, (_, value) in zip(table, picks, strict=True)}


def _choices(key: str, value: Any) -> Iterator[tuple[dict[str, str], Any]]:
    if isinstance(value, dict):
        yield from _points(value, f"{key}.")
    elif not isinstance(value, list):
        yield {}, value
    elif not value:
        raise UsageError(f"the list for {key} is empty")
    else:
        for item in value:
            for _, point in _choices(key, item):
                yield {key: as_text(point)}, point


def as_text(value: Any) -> str:
    """A setting as the command line takes it."""
    if isinstance(value, dict):
        options = ",".join(f"{key}={as_text(item)}" for key, item in value.items() if key != "name")
        return f"{value['name']}:{options}".removesuffix(":") if "name" in value else options
    if isinstance(value, list):
        return "+".join(map(as_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
