"""A policy, as a run returns it, with its file, its drawing and its simulation."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ssplan.files import write_whole
from ssplan.monitor import Monitor
from ssplan.policy._table import Step, Table
from ssplan.policy._terms import Countdown, Payoff, Valuation, number_atom
from ssplan.task import Floats, Ints

if TYPE_CHECKING:
    from ssplan.policy._simulation import Simulation

__all__ = ["Countdown", "Payoff", "Policy", "Step", "Valuation", "number_atom"]


class Policy(Table):
    """Maps each non-goal state that it can reach to an action, or to None where it gives up.

    States and actions are in the user's terms. A PPDDL state is a collection of its true atoms, such as
    `["(at truck a)", "(loaded)"]`. Those that are static or cannot matter may be left out, as they are when
    the policy lists its states. One that the task does not have is a `KeyError`.
    """

    def arrays(self) -> tuple[Floats, Ints]:
        """The value and the action of every state of a matrix model, by number.

        The action is -1 in a goal and where the policy gives up. A state that it never reaches has the
        value NaN; with the default initial distribution there is none.
        """
        goals = getattr(self._ssp, "goals", None)
        if goals is None:
            raise TypeError("only the policy of a matrix model has arrays")
        values, actions = np.where(goals, 0.0, np.nan), np.full(len(goals), -1, np.int32)
        values[self.states], actions[self.states] = self._evaluated(), self.actions
        return values, actions

    def save(self, path: str | os.PathLike[str], monitor: Monitor | None = None) -> None:
        """Writes the policy file. If the monitor stops that, the file stays as it was."""
        from ssplan.policy._writer import lines

        write_whole(Path(path), lines(self.lifted(monitor), monitor or Monitor()))

    def simulate(
        self, runs: int = 1000, seed: int = 0, max_steps: int = 100_000, monitor: Monitor | None = None
    ) -> "Simulation":
        """Samples runs from the initial distribution."""
        from ssplan.policy._simulation import simulate

        return simulate(self, runs, seed, max_steps, monitor or Monitor())

    def to_dot(self, max_states: int = 200) -> str:
        """A drawing in Graphviz's language. A policy with more states is a `UsageError`."""
        from ssplan.policy._drawing import to_dot

        return to_dot(self, max_states)
