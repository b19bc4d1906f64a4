"""A whole model as flat arrays, for solvers that need no search."""

from typing import Any

import attrs
import numpy as np

from ssplan.task import Floats, Ints


@attrs.frozen(eq=False, kw_only=True, slots=False, repr=False)
class Table:
    """Every state with its *choices*, which are its actions, and their outcomes. See `SSP.table`."""

    choice_starts: Ints
    """State `s` has the choices from `choice_starts[s]` up to `choice_starts[s + 1]`. A goal has none."""
    actions: Ints
    costs: Floats
    outcome_starts: Ints
    """Likewise, each choice's run of `successors` and `probabilities`."""
    successors: Ints
    probabilities: Floats
    goals: np.ndarray[Any, np.dtype[np.bool_]]
    initial: Floats
    """Each state's chance of being the first."""
    discount: float = 1.0
    resting_cost: float = 0.0
    """Under a discount, what each step costs in a state without choices."""
    first_state: int = 0
    """The SSP's number of the table's state 0."""
