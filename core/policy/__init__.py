"""A policy, as a run returns it."""

import os
from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import attrs
import numpy as np

from ssplan.monitor import Monitor
from ssplan.objective import Objective
from ssplan.policy._labels import AtomIndex
from ssplan.ssp import SSP
from ssplan.task import Floats, Ints

if TYPE_CHECKING:
    from ssplan.simulation import Simulation


class Step(NamedTuple):
    """What a policy does in a state: an action of the SSP, its cost there, and `(successor, probability)`."""

    action: int
    cost: float
    outcomes: list[tuple[int, float]]


@attrs.frozen(eq=False, kw_only=True, slots=False, repr=False)
class Policy(Mapping[Any, Any]):
    """Maps each non-goal state that it can reach to an action, or to None where it gives up.

    States and actions are in the user's terms. A PPDDL state is a collection of its true atoms, such as
    `["(at truck a)", "(loaded)"]`; those that cannot matter are ignored.
    """

    ssp: SSP
    states: Ints
    """The SSP's numbers of the states."""
    actions: Ints
    """The number of the action in each of `states`; -1 gives up."""
    state_values: Floats | None = None
    """The policy's value in each of `states`, unless it has not been evaluated."""
    objective: Objective
    dead_ends: str
    penalty: float
    costs: str | None
    discount: float | None = None

    def __getitem__(self, state: Any) -> Any:
        action = int(self.actions[self._position(state)])
        return None if action < 0 else self.ssp.action_label(action)

    def __iter__(self) -> Iterator[Hashable]:
        return map(self.ssp.state_label, self.states.tolist())

    def __len__(self) -> int:
        return len(self.states)

    def __repr__(self) -> str:
        return f"<Policy for {len(self):,} states>"

    def action(self, state: Any) -> Any:
        """The same as `policy[state]`. A goal, or a state that the policy never reaches, is a `KeyError`."""
        return self[state]

    def value(self, state: Any) -> float:
        """What following the policy from this state costs, or earns."""
        return float(self._evaluated()[self._position(state)])

    def arrays(self) -> tuple[Floats, Ints]:
        """The value and the action of every state of a matrix model, by number.

        The action is -1 in a goal and where the policy gives up. A state that it never reaches has the
        value NaN; with the default initial distribution there is none.
        """
        goals = getattr(self.ssp, "goals", None)
        if goals is None:
            raise TypeError("only the policy of a matrix model has arrays")
        values, actions = np.where(goals, 0.0, np.nan), np.full(len(goals), -1, np.int32)
        values[self.states], actions[self.states] = self._evaluated(), self.actions
        return values, actions

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the policy file."""
        from ssplan.files import write_whole
        from ssplan.policy._writer import lines

        write_whole(Path(path), lines(self))

    def simulate(
        self, runs: int = 1000, seed: int = 0, max_steps: int = 100_000, monitor: Monitor | None = None
    ) -> "Simulation":
        """Samples runs from the initial distribution."""
        from ssplan.simulation import simulate

        return simulate(self, runs, seed, max_steps, monitor or Monitor())

    def to_dot(self, max_states: int = 200) -> str:
        """A drawing in Graphviz's language. A policy with more states is a `UsageError`."""
        from ssplan.policy._drawing import to_dot

        return to_dot(self, max_states)

    def step(self, state: int) -> Step | None:
        """What the policy does in the SSP's state of this number; None if it gives up."""
        action = self.actions[self._positions[state]]
        return next((Step(*entry) for entry in self.ssp.transitions(state) if entry[0] == action), None)

    @cached_property
    def _positions(self) -> Ints:
        positions = np.full(self.states.max(initial=-1) + 1, -1, np.int32)
        positions[self.states] = np.arange(len(self.states))
        return positions

    @cached_property
    def _atoms(self) -> AtomIndex:
        return AtomIndex(self.ssp)

    def _evaluated(self) -> Floats:
        if self.state_values is None:
            raise TypeError("a policy that was read from a file has no values")
        return self.state_values

    def _position(self, state: Any) -> int:
        number = self.ssp.state_number(state) if self.ssp.task is None else self._atoms.state(state)
        known = isinstance(number, int | np.integer) and 0 <= number < len(self._positions)
        if not known or self._positions[number] < 0:
            raise KeyError(state)
        return int(self._positions[number])
