"""Solves the paper's linear program with HiGHS."""

from typing import Any

import numpy as np

from ssplan import log
from ssplan.errors import Stopped
from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.shared.graph.policy_iteration import settle
from ssplan.plugins.shared.process.background import in_background
from ssplan.plugins.solvers._program import Program
from ssplan.space import SearchSpace


class LinearProgram(Program):
    """Maximises the sum of all values, so that the greedy policy is optimal in every state."""

    def __init__(self, space: SearchSpace, options: Any = None) -> None:
        super().__init__(space, options)
        self.keeps_lower_bound = False
        self._sizes: dict[str, int] = {}

    def solve(self, epsilon: float) -> bool:
        # HiGHS would only repeat itself, so a second call polishes its answer.
        if self._sizes or not self._solve_program():
            settle(self.space)
        return True

    def _solve_program(self) -> bool:
        from scipy.optimize import linprog
        from scipy.sparse import csr_array

        rows, limits, ceilings = self.constraints()
        self._sizes = {"lp_variables": len(ceilings), "lp_constraints": len(limits)}
        if not len(limits):
            return False
        matrix: Any = csr_array(rows, shape=(len(limits), len(ceilings)))
        matrix.sum_duplicates()
        monitor = self.space.monitor
        seconds = max((monitor.time_limit or np.inf) - monitor.cpu_seconds(), 0)
        result = in_background(
            monitor,
            lambda: linprog(
                -np.ones(len(ceilings)),
                A_ub=matrix,
                b_ub=limits,
                bounds=[(0, ceiling) for ceiling in ceilings.tolist()],
                options={"time_limit": seconds},
            ),
        )
        if result.status == 1:
            raise Stopped("time-limit")
        if result.x is None or not result.success:
            log.warning(f"HiGHS did not solve the linear program; using policy iteration. {result.message}")
            return False
        self.adopt(np.ascontiguousarray(result.x))
        return True

    def counters(self) -> dict[str, Any]:
        return self._sizes


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "The linear program over all reachable states, solved by HiGHS."
    return [Plugin("solver", "lp", LinearProgram, summary)]
