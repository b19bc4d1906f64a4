# Used from compiled code only; see _conditions.pxd.
