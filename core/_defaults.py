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
    "discounting": "discount",
    "reduction for prune": "relevance",
    "reduction for forgettable": "forgetting",
    "reduction for interchangeable": "symmetry",
}

PLAIN_REDUCTIONS: Final = ("relevance", "unread-atoms", "idle-actions")
"""What the paper's planner does."""

POLICY_REDUCTIONS: Final = (*PLAIN_REDUCTIONS, "dead-end-pruning", "equal-actions", "forgetting")
"""Those under which a policy file is followed, as far as its rules allow."""
