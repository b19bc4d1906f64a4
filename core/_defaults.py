"""The one table in which the kernel names plugins."""

from typing import Final

DEFAULTS: Final = {
    "format": "ppddl",
    "format for Matrices": "matrix",
    "format for Model": "python",
    "heuristic": "auto",
    "heuristic without a task": "zero",
    "dead_ends": "penalty",
    "expansion": "tied",
    "solver": "cg-ilao",
    "check": "bounds",
    "driver": "gap",
}
