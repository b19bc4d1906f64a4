# Used from compiled code alone; see _elimination.pxd.
