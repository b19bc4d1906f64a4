"""Checks a matrix model, without a Python object for each state, and makes its SSP."""

from typing import Any

import numpy as np

from ssplan.errors import InputError
from ssplan.models import Matrices
from ssplan.plugins.formats.matrix._arrays import Stack, expected, numbers, refuse_entries, stacked, vector
from ssplan.plugins.formats.matrix._ssp import MatrixSSP

# Wide enough for probabilities that were once single-precision. Rows are then scaled to exactly 1.
_SUM_TOLERANCE = 1e-6


def to_ssp(model: Matrices, discounted: bool) -> MatrixSSP:
    if model.rewards is not None and model.costs is not None:
        raise InputError("the model has both rewards and costs; keep one")
    stack = stacked(model.transitions, "transitions")
    valid = np.isfinite(stack.data) & (stack.data >= 0)
    refuse_entries(stack, ~valid, "transitions", "a probability must lie between 0 and 1")
    size = stack.shape[1]
    shape = (size, stack.shape[0] // size)

    goals = _listed_goals(model.goals, size)
    used = _available(model.available, shape) & ~goals[:, None]
    _normalise(stack, used)
    costs = _costs(model, stack, used)
    if model.goals is None and not discounted:
        goals = _absorbing(stack, costs, used)
    lowest = float(costs.min(initial=0))
    if lowest < 0 and not discounted:
        state, action = np.unravel_index(costs.argmin(), shape)
        fault = f"earns {-lowest:g}" if model.rewards is not None else f"costs {lowest:g}"
        raise InputError(f"action {action} {fault} in state {state}, and such a model needs a discount")
    if model.goals is None and not discounted and not goals.any():
        raise InputError(
            "the model has no goals, and no absorbing state that is free; give goals or a discount"
        )
    return MatrixSSP(
        stack,
        np.where(used, costs - lowest, -1.0),
        goals,
        _initial(model.initial, size),
        cost_shift=0.0 - lowest,
        maximises=model.rewards is not None,
    )


def _flags(array: Any, name: str) -> Any:
    if not np.isin(array, (0, 1)).all():
        raise InputError(f"{name} must hold only true and false")
    return array.astype(bool)


def _available(given: Any, shape: tuple[int, int]) -> Any:
    array = np.ones(shape, bool) if given is None else _flags(numbers(given, "available"), "available")
    if array.shape != shape:
        raise InputError(f"available has the shape {array.shape}, not {shape}, which is (states, actions)")
    return array


def _state_numbers(array: Any, name: str, size: int) -> Any:
    valid = (array >= 0) & (array < size) & (array == np.floor(array))
    if not valid.all():
        raise InputError(f"{name} has {array.flat[valid.argmin()]}, but the states are 0 to {size - 1}")
    return array.astype(np.intp)


def _listed_goals(given: Any, size: int) -> Any:
    goals = np.zeros(size, bool)
    if given is None:
        return goals
    array = vector(list(given) if isinstance(given, set | frozenset) else given, "goals")
    if array.ndim > 1 or (array.dtype == bool and array.shape != (size,)):
        raise InputError(f"goals must be state numbers or {size} booleans, but has the shape {array.shape}")
    # S zeros and ones name states 0 and 1 over and over, which nobody means.
    if array.dtype != bool and array.size == size > 2 and np.isin(array, (0, 1)).all():
        array = array.astype(bool)
    goals[array if array.dtype == bool else _state_numbers(array, "goals", size)] = True
    return goals


def _normalise(stack: Stack, used: Any) -> None:
    sums = stack.sum(axis=1)
    wrong = (np.abs(sums - 1) > _SUM_TOLERANCE) & used.T.ravel()
    if wrong.any():
        action, state = divmod(int(wrong.argmax()), stack.shape[1])
        total, count = sums[wrong.argmax()], int(wrong.sum())
        others = f", and {count - 1:,} more rows are off" if count > 1 else ""
        hint = "; mark an action that does not apply in 'available'" if total == 0 else ""
        raise InputError(f"row {state} of transitions[{action}] sums to {total:.10g}, not 1{others}{hint}")
    stack.data /= np.repeat(sums, np.diff(stack.indptr))


def _costs(model: Matrices, stack: Stack, used: Any) -> Any:
    """Each action's cost in each state; 0 where it is not used."""
    name, given = ("costs", model.costs) if model.rewards is None else ("rewards", model.rewards)
    values = np.where(used, 1.0 if given is None else expected(given, name, stack), 0.0)
    if not np.isfinite(values).all():
        state, action = np.unravel_index(np.isfinite(values).argmin(), values.shape)
        raise InputError(f"{name} is {values[state, action]} for action {action} in state {state}")
    return values if model.rewards is None else -values


def _absorbing(stack: Stack, costs: Any, used: Any) -> Any:
    """The states in which every action stays, for free."""
    rows = np.flatnonzero(np.diff(stack.indptr) == 1)
    stays = np.zeros(stack.shape[0], bool)
    stays[rows] = stack.indices[stack.indptr[rows]] == rows % stack.shape[1]
    rests = stays.reshape(-1, stack.shape[1]).T & (costs == 0)
    return (rests | ~used).all(axis=1) & used.any(axis=1)


def _initial(given: Any, size: int) -> Any:
    if given is None:
        return np.full(size, 1 / size)
    array = vector(given, "initial")
    if array.ndim == 0:
        return (np.arange(size) == _state_numbers(array, "initial", size)).astype(float)
    if array.shape != (size,):
        raise InputError(
            f"initial must be a state's number or {size} probabilities, not of shape {array.shape}"
        )
    if not (array >= 0).all():
        state = (array >= 0).argmin()
        raise InputError(f"initial[{state}] is {array[state]}; a probability must lie between 0 and 1")
    if abs((total := array.sum(dtype=float)) - 1) > _SUM_TOLERANCE:
        raise InputError(f"initial sums to {total:.10g}, not 1")
    return array.astype(float) / total
