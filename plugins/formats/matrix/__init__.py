"""Explicit models: matrices in memory, or in a `.npz` file."""

import os
from pathlib import Path

import attrs

from ssplan.errors import InputError
from ssplan.hooks import hookimpl
from ssplan.models import Matrices
from ssplan.plugin import Plugin, option
from ssplan.source import Source
from ssplan.ssp import SSP

__all__ = ["save"]


@attrs.frozen
class _Options:
    max_bytes: int = option(8 << 30, "The size of a file's arrays, unpacked.", attrs.validators.ge(1))


def save(path: str | os.PathLike[str], matrices: Matrices) -> None:
    """Writes a model as a `.npz` file, with sparse transitions."""
    from ssplan.plugins.formats.matrix._npz import write

    write(Path(path), matrices)


def _read(source: Source, options: _Options) -> SSP:
    from ssplan.plugins.formats.matrix._checking import to_ssp
    from ssplan.plugins.formats.matrix._npz import read

    if isinstance(source.model, Matrices):
        return to_ssp(source.model, source)
    if not isinstance(source.problem, Path) or source.domain not in (None, source.problem):
        raise InputError("a matrix model is one .npz file, or ssplan.Matrices")
    source.files_read.append(source.problem)
    try:
        return to_ssp(read(source.problem, options.max_bytes), source)
    except InputError as error:
        raise InputError(f"{source.problem}: {error}") from None


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "Transition and reward matrices in pymdptoolbox's layout."
    return [Plugin("format", "matrix", _read, summary, options=_Options, suffixes=(".npz",))]
