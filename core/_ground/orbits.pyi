# Used from compiled code only; see _orbits.pxd.
