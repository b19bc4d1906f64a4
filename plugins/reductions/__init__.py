"""Reductions of a ground task. docs/explanations/reductions.md argues what each one keeps."""

GOAL_DIRECTED = ("penalty", "avoid", "max-prob", "mcmp")
"""The objectives under which a run gains nothing by moving away from the goal, or by never ending."""

UNDER_BUDGETS = (*GOAL_DIRECTED, "budget")
"""For a reduction that also leaves every run a copy which uses no more of any resource."""

UNDER_LIMITS = (*UNDER_BUDGETS, "risk")
"""For one that also keeps every way into a dead end, which may be the cheapest way to end a run."""

BISIMULATION = (*UNDER_LIMITS, "discount", "rewards", "horizon")
"""The objectives that see only goals, costs, resources and probabilities."""
