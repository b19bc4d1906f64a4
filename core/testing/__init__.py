"""A conformance kit: one line holds a plugin to exact values on generated tasks.

    def test_my_heuristic():
        ssplan.testing.check_heuristic("mine")

A failure is an `AssertionError` that shows a small task in PPDDL. The exact values come from an interpreter
and a solver in rational arithmetic that share no code with the planner.
"""

from ssplan.testing._conformance import check_expansion, check_heuristic, check_settings, check_solver
from ssplan.testing._exact import CRITERIA, Exact, exact_solution
from ssplan.testing._generator import generate_task
from ssplan.testing._task import Task

__all__ = [
    "CRITERIA",
    "Exact",
    "Task",
    "check_expansion",
    "check_heuristic",
    "check_settings",
    "check_solver",
    "exact_solution",
    "generate_task",
]
