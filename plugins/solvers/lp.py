"""Solves the paper's linear program with HiGHS."""

from functools import partial
from typing import Any

import numpy as np

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.shared.process.background import in_background, in_child
from ssplan.plugins.shared.search.explored import iterate_policy
from ssplan.plugins.solvers._accelerations import Simplifications
from ssplan.plugins.solvers._constraints import BellmanConstraints
from ssplan.space import SearchSpace
from ssplan.task import Floats

# A larger program is worth a process of its own, which a limit can end.
_MOST_ROWS_IN_A_THREAD = 5_000


class LPSolver(BellmanConstraints):
    """Maximises the sum of all values, so that the greedy policy is optimal in every state."""

    def __init__(self, space: SearchSpace, options: Simplifications) -> None:
        super().__init__(space, options)
        self.keeps_lower_bound = False
        self._sizes: dict[str, int] = {}
        self._starts: list[int] | None = None

    def solve(self, epsilon: float) -> bool:
        # HiGHS would only repeat itself, so a second call from the same states polishes its answer.
        starts, self._starts = self._starts, list(self.space.initial_states())
        if reason := "the answer of HiGHS left a gap" if starts == self._starts else self._solve_program():
            self.notes.append(f"Policy iteration did work for the solver 'lp', because {reason}.")
            iterate_policy(self.space)
        return True

    def _solve_program(self) -> str | None:
        """Returns what went wrong, if anything."""
        rows, limits, ceilings = self.constraints()
        self._sizes = {"lp_variables": len(ceilings), "lp_constraints": len(limits)}
        if not len(limits):
            self.adopt(ceilings)
            return None
        run = in_background if len(limits) <= _MOST_ROWS_IN_A_THREAD else in_child
        values, message = run(self.space.monitor, partial(_maximise, rows, limits, ceilings))
        if values is None:
            return f"HiGHS did not solve the linear program: {message}"
        self.adopt(values)
        return None

    def counters(self) -> dict[str, Any]:
        return self._sizes


def _maximise(rows: Any, limits: Floats, ceilings: Floats) -> tuple[Floats | None, str]:
    from scipy.optimize import linprog
    from scipy.sparse import csr_array

    matrix: Any = csr_array(rows, shape=(len(limits), len(ceilings)))
    matrix.sum_duplicates()
    bounds = [(0, ceiling) for ceiling in ceilings.tolist()]
    result = linprog(-np.ones(len(ceilings)), A_ub=matrix, b_ub=limits, bounds=bounds)
    return np.ascontiguousarray(result.x) if result.success else None, result.message


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "The linear program over all reachable states, solved by HiGHS."
    return [Plugin("solver", "lp", LPSolver, summary, options=Simplifications, ignores=("epsilon",))]
