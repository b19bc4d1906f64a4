"""Matrix models as `.npz` files. Nothing in them is unpickled, so they cannot run code."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from scipy import sparse

from ssplan.errors import InputError, suggestion
from ssplan.files import replacing
from ssplan.models import Matrices
from ssplan.plugins.formats.matrix._arrays import expected, numbers, stacked

_VERSION = 1
_FIELDS = tuple(attrs.fields_dict(Matrices))
_ALIASES = {"p": "transitions", "r": "rewards"}
# The names that scipy.sparse.save_npz gives a CSR matrix.
_SPARSE_PARTS = ("data", "indices", "indptr", "shape")
_KNOWN = (*_FIELDS, *_SPARSE_PARTS, "format", "_is_array", "version")


def write(path: Path, model: Matrices) -> None:
    stack = stacked(model.transitions, "transitions")
    sizes = stack.shape[1], stack.shape[0] // stack.shape[1]
    arrays: dict[str, Any] = {name: getattr(stack, name) for name in _SPARSE_PARTS}
    arrays |= {"format": b"csr", "version": _VERSION}
    for name in _FIELDS[1:]:
        if (value := getattr(model, name)) is not None:
            value = sorted(value) if isinstance(value, set | frozenset) else value
            arrays[name] = (
                expected(value, name, sizes, stack) if name in ("rewards", "costs") else numbers(value, name)
            )
    with replacing(path) as file:
        np.savez(file, **arrays)


def read(path: Path, max_bytes: int) -> Matrices:
    arrays = _arrays(path, max_bytes)
    if (version := arrays.get("version", np.array(_VERSION)).tolist()) != _VERSION:
        raise InputError(f"this ssplan reads matrix files of version {_VERSION}, not {version!r:.40}")
    if "transitions" not in arrays:
        arrays["transitions"] = _sparse_transitions(arrays)
    return Matrices(**{name: arrays[name] for name in _FIELDS if name in arrays})


def _arrays(path: Path, max_bytes: int) -> dict[str, Any]:
    arrays = {}
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > max_bytes:
                raise InputError(
                    f"its arrays take over {max_bytes:,} bytes; --format matrix:max_bytes=N allows more"
                )
            for member in archive.namelist():
                written = member.removesuffix(".npy")
                name = _ALIASES.get(written.lower(), written.lower())
                if name not in _KNOWN or name in arrays:
                    hint = suggestion(name, set(_FIELDS) - {name}) or f" A model has: {', '.join(_FIELDS)}."
                    raise InputError(f"the array '{written}' has no place in a model.{hint}")
                with archive.open(member) as file:
                    arrays[name] = np.lib.format.read_array(file, allow_pickle=False)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        if "allow_pickle" in str(error):
            raise InputError(
                "it holds Python objects, which could run code; write sparse matrices with "
                "ssplan.plugins.formats.matrix.save"
            ) from None
        raise InputError(f"this is no readable .npz file: {error}") from None
    return arrays


def _sparse_transitions(arrays: dict[str, Any]) -> Any:
    if not all(name in arrays for name in _SPARSE_PARTS):
        raise InputError(
            f"it needs the array 'transitions', or a sparse matrix as {', '.join(_SPARSE_PARTS)}"
        )
    if arrays.get("format", np.array("csr")).tolist() not in ("csr", b"csr"):
        raise InputError("the sparse matrix must be in CSR format")
    try:
        if any(arrays[name].dtype.kind not in "iu" for name in _SPARSE_PARTS[1:]):
            raise ValueError("its indices are no whole numbers")
        parts = (arrays["data"], arrays["indices"], arrays["indptr"])
        matrix = sparse.csr_array(parts, shape=tuple(arrays["shape"].tolist()))
        matrix.check_format(full_check=True)
        if (np.diff(matrix.indptr) < 0).any():
            raise ValueError("indptr must not decrease")
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"the sparse matrix is damaged: {error}") from None
    return matrix
