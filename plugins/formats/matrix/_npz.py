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
from ssplan.plugins.formats.matrix._arrays import Stack, by_outcome, expected, is_per_action, numbers, stacked
from ssplan.plugins.formats.matrix._checking import named_resources

_VERSIONS = (1, 2)
_FIELDS = tuple(attrs.fields_dict(Matrices))
_ALIASES = {"p": "transitions", "r": "rewards"}
# The names that scipy.sparse.save_npz gives a CSR matrix.
_SPARSE_PARTS = ("data", "indices", "indptr", "shape")
# Version 2 adds the names of the `resources`, and a reward or cost for each entry of the sparse matrix.
_SINCE_2 = ("resource_names", "outcome_rewards", "outcome_costs")
_KNOWN = (*_FIELDS, *_SPARSE_PARTS, *_SINCE_2, "format", "_is_array", "version")


def write(path: Path, model: Matrices) -> None:
    stack = stacked(model.transitions, "transitions")
    sizes = stack.shape[1], stack.shape[0] // stack.shape[1]
    arrays: dict[str, Any] = {name: getattr(stack, name) for name in _SPARSE_PARTS}
    for name in ("rewards", "costs"):
        if (value := getattr(model, name)) is not None:
            arrays |= _value_arrays(name, value, sizes, stack)
    for name in ("goals", "initial", "available"):
        if (value := getattr(model, name)) is not None:
            arrays[name] = numbers(sorted(value) if isinstance(value, set | frozenset) else value, name)
    if resources := named_resources(model):
        arrays["resource_names"] = list(resources)
        arrays["resources"] = [
            expected(it, f"resources[{key!r}]", sizes, stack) for key, it in resources.items()
        ]
    arrays |= {"format": b"csr", "version": 2 if arrays.keys() & _SINCE_2 else 1}
    with replacing(path) as file:
        np.savez(file, **arrays)


def _value_arrays(name: str, value: Any, sizes: tuple[int, int], stack: Stack) -> dict[str, Any]:
    """Rewards or costs by action, and by outcome too if some action's differ."""
    arrays = {name: expected(value, name, sizes, stack)}
    if is_per_action(value):
        own = by_outcome(stacked(value, name), stack)
        if (own != own[np.repeat(stack.indptr[:-1], np.diff(stack.indptr))]).any():
            arrays[f"outcome_{name}"] = own
    return arrays


def read(path: Path, max_bytes: int) -> Matrices:
    arrays = _arrays(path, max_bytes)
    if (version := arrays.get("version", np.array(1)).tolist()) not in _VERSIONS:
        raise InputError(f"this ssplan reads matrix files of version 1 or 2, not {version!r:.40}")
    if "transitions" not in arrays:
        arrays["transitions"] = _sparse_transitions(arrays)
    for name in ("rewards", "costs"):
        if f"outcome_{name}" in arrays:
            _restore_outcomes(arrays, name)
    if arrays.keys() & {"resources", "resource_names"}:
        arrays["resources"] = _resources(arrays)
    return Matrices(**{name: arrays[name] for name in _FIELDS if name in arrays})


def _restore_outcomes(arrays: dict[str, Any], name: str) -> None:
    stack, own = arrays["transitions"], numbers(arrays[f"outcome_{name}"], f"outcome_{name}")
    if not hasattr(stack, "indptr") or own.shape != stack.data.shape or not stack.shape[1]:
        raise InputError(f"outcome_{name} must have a number for each entry of the sparse matrix")
    size = stack.shape[1]
    values: Stack = sparse.csr_array((own, stack.indices, stack.indptr), stack.shape, float)
    if name in arrays and (by_action := numbers(arrays[name], name)).size == stack.shape[0]:
        # An action that is forbidden may have no outcome to say so.
        rows = np.flatnonzero(np.isinf(by_action.T.ravel()) & (np.diff(stack.indptr) == 0))
        values += sparse.csr_array((by_action.T.ravel()[rows], (rows, np.zeros_like(rows))), stack.shape)
    arrays[name] = [values[row : row + size] for row in range(0, stack.shape[0], size)]


def _resources(arrays: dict[str, Any]) -> dict[str, Any]:
    names, amounts = (arrays.get(name, np.array(0)) for name in ("resource_names", "resources"))
    if names.dtype.kind != "U" or names.shape != amounts.shape[:1] or np.unique(names).shape != names.shape:
        raise InputError("resource_names must have a different name for each array in resources")
    return dict(zip(names.tolist(), amounts, strict=True))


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
