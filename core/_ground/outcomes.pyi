# Used from compiled code only; see _outcomes.pxd.
