"""Adds up the counters and times of a run's solves."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ssplan._run.sizes import measure
from ssplan.check import Check
from ssplan.driver import Driver
from ssplan.errors import blaming
from ssplan.monitor import Monitor
from ssplan.native.table import Table
from ssplan.solver import Solver
from ssplan.space import SearchSpace

_SUMMED = ("q_values", "heuristic_calls", "generated_states")
_PHASES = ("read", "setup", "search", "heuristic", "check")


class Statistics:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._heuristic_seconds = 0.0
        self._counters: dict[str, Any] = dict.fromkeys((*_SUMMED, "states", "actions"), 0) | {"density": None}

    @contextmanager
    def recording(
        self, solver: Solver, check: Check, driver: Driver, bounds: Callable[[], dict[str, Any]]
    ) -> Iterator[None]:
        """Shows a solve's progress while it lasts. However it ends, closes the solver and counts its work."""
        monitor, space = self._monitor, solver.space
        monitor.probe = lambda: {
            "states": space.generated_states,
            "estimate": space.context.objective.to_user(space.initial_value()),
            "residual": solver.residual,
            **bounds(),
        }
        wall_start, cpu_start = time.monotonic(), monitor.cpu_seconds()
        try:
            yield
        finally:
            monitor.probe = None
            with blaming("solver", space.context.settings.solver.name):
                solver.close()
                counters = solver.counters()
            with blaming("heuristic", space.heuristic.name):
                counters = space.heuristic.counters() | counters
            # The heuristic is timed by the wall clock, which is cheap to read.
            cpu_share = (monitor.cpu_seconds() - cpu_start) / max(time.monotonic() - wall_start, 1e-9)
            self._heuristic_seconds += space.heuristic_seconds * min(cpu_share, 1.0)
            sums = {name: getattr(space, name) for name in _SUMMED} | driver.counters() | check.counters()
            self._counters |= counters | measure(space)
            self._counters |= {name: _sum(self._counters.get(name), sums[name]) for name in sums}

    @contextmanager
    def recording_table(self, space: SearchSpace, table: Table) -> Iterator[None]:
        """The same for a solve on a whole model, all of which is its partial SSP."""
        try:
            yield
        finally:
            self.count_table(table, space.q_values)

    def count_table(self, table: Table, q_values: int) -> None:
        states = dict.fromkeys(("states", "expanded_states", "generated_states"), len(table.goals))
        self._counters |= states | {"actions": len(table.costs), "density": 1.0, "density_curve": []}
        self._counters = {"resumptions": 0, "exact_solves": 0} | self._counters
        self._counters |= {"q_values": self._counters["q_values"] + q_values, "table_q_values": q_values}

    def forget_states(self) -> None:
        """For a search space that is about to generate the table's states again."""
        self._counters["generated_states"] = 0

    def so_far(self) -> dict[str, Any]:
        phases = self._monitor.seconds()
        seconds = {name: phases.get(name, 0.0) for name in _PHASES}
        seconds["heuristic"] = min(self._heuristic_seconds, seconds["search"])
        seconds["search"] -= seconds["heuristic"]
        seconds["total"] = self._monitor.cpu_seconds()
        return self._counters | {"peak_memory_mb": self._monitor.peak_memory_mb(), "seconds": seconds}


def _sum(earlier: Any, figure: Any) -> Any:
    return earlier + figure if type(earlier) is type(figure) is int else figure
