"""Runs a solver until its policy's real cost and a proven lower bound meet. See docs/bounds.md."""

from ssplan.check import Check
from ssplan.driver import Driver
from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.solver import Solver


class CloseGap(Driver):
    def drive(self, solver: Solver, check: Check) -> None:
        check.drive(solver)


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "Resumes the solver until the bounds meet, and helps it out of traps and stalls."
    return [Plugin("driver", "gap", CloseGap, summary)]
