"""Brings the shapes in which users have their matrices into one."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ssplan.errors import InputError

Stack = Any
"""A CSR array of shape (A * S, S): row `a * S + s` is about action `a` in state `s`."""


class OutcomeCosts(NamedTuple):
    """Each outcome's own cost, in the rows of a stack. A successor may repeat in a row."""

    starts: Any
    successors: Any
    probabilities: Any
    costs: Any


def _is_sparse(value: Any) -> bool:
    return sparse.issparse(value)


def numbers(value: Any, name: str) -> Any:
    """A dense array of real numbers."""
    try:
        array = np.asarray(value.toarray() if _is_sparse(value) else value)
        if array.dtype == object:
            array = array.astype(float)
    except (TypeError, ValueError):
        raise InputError(f"{name} is no rectangular array of numbers") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {array.dtype}")
    return array


def vector(value: Any, name: str) -> Any:
    """Like `numbers`, but a single row or column is flat: `np.matrix` and `spmatrix` have no other vector."""
    array = numbers(value, name)
    return array.ravel() if array.ndim == 2 and 1 in array.shape else array


def is_per_action(value: Any) -> bool:
    """Whether this is a matrix for each action."""
    if _is_sparse(value) or isinstance(value, np.matrix):  # the rows of these are matrices too
        return bool(value.ndim == 3)
    try:
        return bool(_is_sparse(value[0]) or np.ndim(value[0]) == 2)
    except (TypeError, LookupError, ValueError):
        return False


def stacked(value: Any, name: str) -> Stack:
    """A new stack, from A square matrices or from a sparse stack."""
    if _is_sparse(value) and value.ndim == 3 and value.shape[1] == value.shape[2]:
        value = value.reshape(-1, value.shape[2])
    if _is_sparse(value) and value.ndim == 2 and value.shape[1] and value.shape[0] % value.shape[1] == 0:
        parts = [value]
    elif is_per_action(value) and not _is_sparse(value):
        parts = [part if _is_sparse(part) else numbers(part, f"{name}[{a}]") for a, part in enumerate(value)]
        _check_square([part.shape for part in parts], name)
    else:
        shape = _shape(value, name)
        raise InputError(f"{name} must be one (S, S) matrix for each action, but has the shape {shape}")
    if any(part.dtype.kind not in "biuf" for part in parts):
        raise InputError(f"{name} must hold real numbers")
    stack = sparse.vstack(
        [sparse.csr_array(part, dtype=np.float64, copy=True) for part in parts], format="csr"
    )
    if 0 in stack.shape or max(stack.shape[0], stack.nnz) >= 2**31 - 1:
        raise InputError(f"{name} must have at least one state and action, and fewer than 2^31 entries")
    stack.sum_duplicates()
    stack.eliminate_zeros()
    return stack


def ready_matrices(value: Any) -> list[tuple[Any, Any, Any]] | None:
    """Each action's CSR arrays, without a copy where their types fit. None for any other form."""
    if not isinstance(value, list | tuple) or not all(
        _is_sparse(part) and part.format == "csr" for part in value
    ):
        return None
    size = value[0].shape[0] if value else 0
    if not size or any(
        part.shape != (size, size) or part.dtype.kind != "f" or part.nnz >= 2**31 for part in value
    ):
        return None
    return [_csr_arrays(part) for part in value]


def split(stack: Stack) -> list[tuple[Any, Any, Any]]:
    """The same for a stack."""
    (starts, columns, data), size = _csr_arrays(stack), stack.shape[1]
    return [(starts[row : row + size + 1], columns, data) for row in range(0, stack.shape[0], size)]


def _csr_arrays(matrix: Any) -> tuple[Any, Any, Any]:
    starts, columns = (np.ascontiguousarray(part, np.int32) for part in (matrix.indptr, matrix.indices))
    return starts, columns, np.ascontiguousarray(matrix.data, np.float64)


def refuse_entries(stack: Stack, bad: Any, name: str, rule: str) -> None:
    """Names the first of the stack's stored entries that is `bad`."""
    if bad.any():
        entry = int(bad.argmax())
        action, state = divmod(int(np.searchsorted(stack.indptr, entry, "right")) - 1, stack.shape[1])
        raise InputError(f"{name}[{action}][{state}, {stack.indices[entry]}] is {stack.data[entry]}; {rule}")


def expected(value: Any, name: str, sizes: tuple[int, int], transitions: Stack) -> Any:
    """Rewards or costs of any shape, as (S, A) expectations. Only those by outcome need the stack."""
    size, actions = sizes
    shape: tuple[int, ...]
    if is_per_action(value):
        stack = stacked(value, name)
        if stack.shape == transitions.shape:
            refuse_entries(stack, np.isnan(stack.data), name, "it must be a number")
            return _row_means(stack, transitions).reshape(actions, size).T
        shape = (stack.shape[0] // stack.shape[1], stack.shape[1], stack.shape[1])
    else:
        shape = _shape(value, name)
        if shape in [(size,), (size, 1), (1, size), (size, actions)]:
            return np.broadcast_to(
                numbers(value, name).reshape(size, -1).astype(float, copy=False), (size, actions)
            )
    hint = " Transpose it." if shape == (actions, size) else ""
    raise InputError(
        f"{name} has the shape {shape}; with {size} states and {actions} actions it must be "
        f"{(size, actions)}, {(size,)} or {(actions, size, size)}.{hint}"
    )


def by_outcome(values: Stack, transitions: Stack) -> Any:
    """The values of the outcomes that can happen, in the order of `transitions.data`."""
    rows = np.repeat(np.arange(transitions.shape[0]), np.diff(transitions.indptr))
    return values[rows, transitions.indices] if len(rows) else np.zeros(0)


def _row_means(values: Stack, transitions: Stack) -> Any:
    """A row without outcomes has the sum of its infinite values, which may forbid its action."""
    terms, infinite = transitions.copy(), values.copy()
    terms.data *= by_outcome(values, transitions)
    infinite.data[np.isfinite(infinite.data)] = 0
    totals = transitions.sum(axis=1)
    with np.errstate(invalid="ignore"):
        return np.divide(terms.sum(axis=1), totals, out=infinite.sum(axis=1), where=totals > 0)


def _shape(value: Any, name: str) -> tuple[int, ...]:
    return tuple(value.shape if _is_sparse(value) else numbers(value, name).shape)


def _check_square(shapes: list[tuple[int, ...]], name: str) -> None:
    size = shapes[0][1]
    for action, shape in enumerate(shapes):
        if shape != (size, size):
            hint = (
                " If the layout is (S, A, S), swap the first two axes."
                if len(shapes) == size != shapes[0][0]
                else ""
            )
            raise InputError(f"{name}[{action}] has the shape {shape}, not {(size, size)}.{hint}")
