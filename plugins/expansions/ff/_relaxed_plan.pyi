# Used from compiled code only; see _relaxed_plan.pxd.
