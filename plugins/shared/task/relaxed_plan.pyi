# Used from compiled code only; see relaxed_plan.pxd.
