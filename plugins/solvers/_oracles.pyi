# Used from compiled code alone; see _oracles.pxd.
