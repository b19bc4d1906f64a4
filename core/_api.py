"""The functions of the library."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ssplan._run.function_heuristic import as_plugin
from ssplan.config import read_config
from ssplan.errors import InputError, Stopped, UsageError
from ssplan.files import check_writable
from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.policy import Policy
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
    plugins: Iterable[Plugin] = (),
    admissible: bool = False,
    progress: Callable[[Progress], object] | None = None,
    **settings: Any,
) -> Result:
    """Finds an optimal policy, its real value, and a bound that no policy beats.

    `model` is a problem, or a domain and a problem, each a path or PPDDL text; a `Model`; or `Matrices`.
    `settings` are those of the command line, as in `heuristic="pdb:size=3", time_limit="30m"`, and win
    over those of the file `config`. `heuristic` may also be a function of a state; there is then a bound
    only if you promise that it is `admissible`. `plugins` are declarations for this call alone.
    `progress` is called a few times a second.

    A limit, or a task without a solution, is a `status` of the result. Errors are `SsplanError`s.
    """
    registry = Registry()
    for plugin in plugins:
        registry.add(plugin)
    if callable(function := settings.get("heuristic")):
        registry.add(plugin := as_plugin(function, admissible))
        settings["heuristic"] = plugin.name
    if progress is not None:
        registry.observe(_Observer(progress))
    run, source = _prepare(model, read_config(Path(config)) if config else {}, settings, registry)
    if run.settings.policy is not None:
        check_writable(run.settings.policy)
    result = run.execute(source)
    if run.settings.policy is not None and result.policy is not None:
        result.policy.save(run.settings.policy)
    return result


def load_policy(path: str | os.PathLike[str], *model: Any, **settings: Any) -> Policy:
    """Reads a policy file and checks that it is closed and applicable in the model, given as for `solve`."""
    from ssplan.policy_file import load, read_policy

    file = read_policy(Path(path))
    try:
        return load(file, *_prepare(model, file.settings, settings, Registry()))
    except Stopped as stop:
        raise InputError(f"{path}: loading the policy ran into the {stop.status}") from None


class _Observer:
    def __init__(self, listener: Callable[[Progress], object]) -> None:
        self._listener = listener

    @hookimpl
    def ssplan_progress(self, progress: Progress) -> None:
        self._listener(progress)


def _prepare(
    model: tuple[Any, ...], defaults: dict[str, Any], settings: dict[str, Any], registry: Registry
) -> tuple[Run, Model | None]:
    if len(model) > 2:
        raise UsageError("expected a model, a problem, or a domain and a problem; settings go by keyword")
    given = defaults | settings | dict(zip(("problem", "domain"), reversed(model), strict=False))
    problem, domain = (_as_part(given.get(name)) for name in ("problem", "domain"))
    if domain is not None and not (isinstance(domain, Path | str) and isinstance(problem, Path | str | None)):
        raise UsageError("a domain and a problem are paths or text; matrices go into ssplan.Matrices(P, R)")
    given["problem"], given["domain"] = (
        part if isinstance(part, Path) else None for part in (problem, domain)
    )
    run = Run(Settings.of(given), registry)
    if problem is None or isinstance(problem, GroundTask | SSP):
        return run, problem
    return run, Source(problem=problem, domain=domain) if isinstance(problem, Path | str) else Source(
        model=problem
    )


def _as_part(part: Any) -> Any:
    is_text = isinstance(part, str) and re.search(r"\n|\(\s*define\b", part, re.IGNORECASE)
    return Path(part) if isinstance(part, str | os.PathLike) and not is_text else part
