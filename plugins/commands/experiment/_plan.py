"""Checks an experiment in full, and lists its runs."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs

from ssplan.errors import InputError, UsageError
from ssplan.plugins.commands.experiment._file import (
    MAX_RUNS,
    Configuration,
    Experiment,
    Group,
    as_text,
    placed,
)
from ssplan.plugins.commands.experiment._fingerprint import CodeIndex, digest_of, file_digest
from ssplan.plugins.commands.experiment._machine import version_of
from ssplan.plugins.commands.experiment._store import PlannedRun
from ssplan.plugins.commands.experiment._worker import Job, seconds_until_killed
from ssplan.plugins.formats.ppddl import find_domain
from ssplan.plugins.formats.prism import find_properties
from ssplan.run import resolve
from ssplan.settings import Settings


@attrs.frozen
class _Problem:
    group: int
    domain: str
    name: str
    paths: dict[str, str]
    """The settings `problem` and, if there is such a file, `domain`."""
    files: dict[str, str]
    """The digest of each of those files, and of the properties beside a model."""
    digest: str
    file_name: str
    is_ppddl: bool


@attrs.frozen
class _Setup:
    """A configuration as it is for one group of problems."""

    settings: dict[str, Any]
    given: dict[str, Any]
    files: dict[str, str]
    packages: dict[str, str]
    digest: str


class Plan:
    """Runs are numbered and made on demand, so that a large grid takes no more memory than a small one."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self._folder = experiment.path.absolute().parent
        self._registry = experiment.registry
        self._plugins = {str(path): path.read_bytes() for path in experiment.plugins}
        self._code = CodeIndex(self._registry, self._plugins)
        groups, configurations = experiment.groups, experiment.configurations
        with placed(experiment.path):
            self.size = (
                sum(len(group.files) for group in groups) * len(configurations) * len(experiment.seeds)
            )
            if self.size > MAX_RUNS:
                raise UsageError(f"the grid has {self.size:,} runs, and the limit is {MAX_RUNS:,}")
            self._resolve(experiment.settings)
            for group in groups:
                with placed(_place(group)):
                    self._resolve(experiment.settings | group.settings)
            self._setups = [[self._setup(group, each) for each in configurations] for group in groups]
            self.problems = [
                self._problem(index, path) for index, group in enumerate(groups) for path in group.files
            ]

    def runs(self) -> Iterator[PlannedRun]:
        """Seed by seed, then problem by problem, so that an unfinished experiment compares like with like."""
        for position in range(self.size):
            problem, configuration, setup, seed = self._at(position)
            # Naming a default keeps a run from picking another by the model, which for PPDDL it never does.
            named = [] if problem.is_ppddl else sorted(setup.given)
            yield PlannedRun(
                position=position,
                key=digest_of([setup.digest, problem.digest, problem.file_name, seed, *named])[:32],
                configuration=configuration.name,
                domain=problem.domain,
                problem=problem.name,
                seed=seed,
                task=problem.digest[:32],
            )

    def job(self, position: int) -> Job:
        problem, _, setup, seed = self._at(position)
        return Job(
            settings=setup.settings | problem.paths | {"seed": seed},
            given=setup.given | problem.paths | {"seed": seed},
            folder=str(self._folder),
            files=setup.files | problem.files,
            packages=setup.packages,
            plugins=self._plugins,
        )

    def most_of_a_run(self) -> tuple[float | None, float | None]:
        """The seconds and MB that any run may take, or None if some run has no such limit."""
        seconds, megabytes = (
            [setup.settings[key] for setups in self._setups for setup in setups]
            for key in ("time_limit", "memory_limit")
        )
        return (
            None if None in seconds else seconds_until_killed(max(seconds)),
            None if None in megabytes else max(megabytes),
        )

    def outline(self) -> dict[str, Any]:
        """What a report needs to know beside the runs."""
        configurations = [
            {"name": each.name, "table": each.table, "family": each.family, "settings": setup.settings}
            for each, setup in zip(self.experiment.configurations, self._setups[0], strict=True)
        ]
        packages = sorted({name for setups in self._setups for setup in setups for name in setup.packages})
        versions = {name: version_of(name) for name in packages}
        for path, content in self._plugins.items():
            versions[_printable(path)] = f"SHA-256 {hashlib.sha256(content).hexdigest()[:12]}"
        return {
            "name": _printable(self.experiment.path.stem),
            "baseline": self.experiment.baseline,
            "configurations": configurations,
            "versions": versions,
        }

    def _at(self, position: int) -> tuple[_Problem, Configuration, _Setup, int]:
        instance, column = divmod(position, len(self.experiment.configurations))
        round_, row = divmod(instance, len(self.problems))
        problem = self.problems[row]
        setup = self._setups[problem.group][column]
        return problem, self.experiment.configurations[column], setup, self.experiment.seeds[round_]

    def _resolve(self, values: dict[str, Any]) -> Settings:
        return resolve(Settings.of(values, self._registry), self._registry)

    def _setup(self, group: Group, configuration: Configuration) -> _Setup:
        with placed(f"[configurations.{configuration.table}]"):
            if "domain" in configuration.settings:
                raise UsageError("domain names one file, at the top of the file or in a group")
            if both := sorted(group.settings.keys() & configuration.settings.keys()):
                raise UsageError(f"{both[0]} is also set by {_place(group)}; set it in one of them")
            values = self.experiment.settings | group.settings | configuration.settings
            resolved = self._resolve(values | {"domain": None})
        settings = resolved.to_plain()
        # Leaving the defaults out, a new package with settings of its own repeats no run.
        changed = {setting.name: settings[setting.name] for setting in resolved.changed}
        readers = [reader for setting in resolved.changed for reader in setting.plugins]
        code = self._code.code_for([*changed, *readers, *map(as_text, changed.values())])
        # A setting or an option may name a file, such as a program or a model, that the result depends on.
        texts = [text for it in resolved.changed for text in _texts(changed[it.name], not it.chooses)]
        paths = [self._folder / text for text in texts]
        files = {str(path): file_digest(path) for path in paths if os.path.isfile(path)}  # noqa: PTH113
        given = {key: value for key, value in values.items() if key != "domain"}
        digest = digest_of([changed, code.digest, list(files.values())])
        return _Setup(settings, given, files, code.packages, digest)

    def _problem(self, group: int, path: Path) -> _Problem:
        root, described = self.experiment.root, self.experiment.groups[group]
        paths = {"problem": path}
        is_ppddl = path.suffix.lower() in self._registry.find("format", "ppddl").plugin.suffixes
        beside = None if is_ppddl else find_properties(path)
        if given := (self.experiment.settings | described.settings).get("domain"):
            paths["domain"] = root / given
        elif is_ppddl:
            if (found := find_domain(path)) is None:
                raise InputError(f"{path}: no domain file was found beside it; set 'domain' for its group")
            paths["domain"] = found
        files = {str(each): file_digest(each) for each in [*paths.values(), beside] if each}
        return _Problem(
            group=group,
            domain=described.name or _printable(path.parent.resolve().name),
            name=_printable(str(path.relative_to(root) if path.is_relative_to(root) else path))
            + described.variant,
            paths={key: str(each) for key, each in paths.items()},
            files=files,
            digest=digest_of(list(files.values())),
            file_name=_printable(path.name),
            is_ppddl=is_ppddl,
        )


def _place(group: Group) -> str:
    return "a list at the top of the file" if group.name is None else f"[groups.{group.name}]"


def _texts(value: Any, with_names: bool) -> list[str]:
    """The texts in a setting's value. Those at the top may be the names of plugins."""
    if isinstance(value, list):
        return [text for item in value for text in _texts(item, with_names)]
    if isinstance(value, dict):
        return _texts([item for key, item in value.items() if with_names or key != "name"], True)
    return [value] if with_names and isinstance(value, str) else []


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")
