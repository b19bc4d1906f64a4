"""Reductions of a ground task. docs/reductions.md argues what each one keeps."""

GOAL_DIRECTED = ("penalty", "avoid", "max-prob", "mcmp", "budget", "risk")
"""The objectives under which a run gains nothing by moving away from the goal, or by never ending."""

BISIMULATION = (*GOAL_DIRECTED, "discount", "rewards", "horizon")
"""The objectives that see only goals, costs and probabilities."""
