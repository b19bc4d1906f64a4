"""The functions of the library."""

import os
import re
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ssplan._run.choices import by_name
from ssplan._run.function_heuristic import as_plugin
from ssplan.config import read_config
from ssplan.errors import InputError, Stopped, UsageError
from ssplan.files import check_writable
from ssplan.heuristic import Heuristic
from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin, Setting
from ssplan.policy import Policy
from ssplan.policy.saving import save_within_limits
from ssplan.registry import Registry
from ssplan.result import Progress, Result
from ssplan.run import Model, Run
from ssplan.settings import Settings
from ssplan.source import Source
from ssplan.ssp import SSP
from ssplan.task import GroundTask


def solve(
    *model: Any,
    config: str | os.PathLike[str] | None = None,
    plugins: Iterable[Plugin | Setting] = (),
    admissible: bool = False,
    progress: Callable[[Progress], object] | None = None,
    **settings: Any,
) -> Result:
    """Finds an optimal policy, its real value, and a bound that no policy beats.

    `model` is a problem, or a domain and a problem, each a path or PPDDL text; a `Model`; or `Matrices`.
    `settings` are those of the command line, as in `heuristic="pdb:size=3", time_limit="30m"`, and win
    over those of the file `config`. A `Plugin`, or a plugin's class, may stand wherever a name does, and
    `heuristic` may be a function of a state. With such a function or class there is a bound only if you
    promise that it is `admissible`. `plugins` are declarations for this call alone. `progress` is called
    a few times a second.

    A limit, or a task without a solution, is a `status` of the result. Errors are `SsplanError`s.
    """
    registry = _registry_with(plugins)
    if progress is not None:
        registry.observe(_Observer(progress))
    defaults = read_config(Path(config), registry) if config else {}
    run, source = _prepare(model, defaults | settings, registry, admissible)
    heuristic = settings.get("heuristic")
    if admissible and not callable(heuristic):
        run.notes.append("admissible=True has no effect unless the heuristic is a function or a class.")
    path = run.settings.policy
    if path is not None:
        check_writable(path)
    result = run.execute(source)
    if path is not None:
        result = save_within_limits(result, path, run.monitor)
    for warning in run.warnings:
        warnings.warn(warning, stacklevel=2)
    return result


def load_policy(
    path: str | os.PathLike[str], *model: Any, plugins: Iterable[Plugin | Setting] = (), **settings: Any
) -> Policy:
    """Reads a policy file and checks that it is closed and applicable in the model, given as for `solve`."""
    from ssplan.policy_file import load, read_policy

    file = read_policy(Path(path))
    try:
        return load(file, *_prepare(model, file.settings | settings, _registry_with(plugins)))
    except Stopped as stop:
        raise InputError(f"{path}: loading the policy ran into the {stop.status}") from None


class _Observer:
    def __init__(self, listener: Callable[[Progress], object]) -> None:
        self._listener = listener

    @hookimpl
    def ssplan_progress(self, progress: Progress) -> None:
        self._listener(progress)


def _registry_with(plugins: Iterable[Plugin | Setting]) -> Registry:
    registry = Registry()
    registry.settings()  # The installed ones have the first right to their names.
    for plugin in plugins:
        registry.add(plugin)
    return registry


def _prepare(
    model: tuple[Any, ...], settings: dict[str, Any], registry: Registry, admissible: bool = False
) -> tuple[Run, Model | None]:
    if len(model) > 2:
        raise UsageError("expected a model, a problem, or a domain and a problem; settings go by keyword")
    given = settings | dict(zip(("problem", "domain"), reversed(model), strict=False))
    problem, domain = (_as_part(given.get(name)) for name in ("problem", "domain"))
    if domain is not None and not (isinstance(domain, Path | str) and isinstance(problem, Path | str | None)):
        raise UsageError("a domain and a problem are paths or text; matrices go into ssplan.Matrices(P, R)")
    given["problem"], given["domain"] = (
        part if isinstance(part, Path) else None for part in (problem, domain)
    )
    heuristic = given.get("heuristic")
    if callable(heuristic) and not (isinstance(heuristic, type) and issubclass(heuristic, Heuristic)):
        given["heuristic"] = as_plugin(heuristic, admissible)
    for name, setting in Settings.declared(registry).items():
        if setting.chooses and name in given:
            given[name] = by_name(given[name], setting.chooses, registry, admissible)
    run = Run(Settings.of(given, registry), registry)
    if problem is None or isinstance(problem, GroundTask | SSP):
        return run, problem
    return run, Source(problem=problem, domain=domain) if isinstance(problem, Path | str) else Source(
        model=problem
    )


def _as_part(part: Any) -> Any:
    is_text = isinstance(part, str) and re.search(r"\n|\(\s*define\b", part, re.IGNORECASE)
    return Path(part) if isinstance(part, str | os.PathLike) and not is_text else part
