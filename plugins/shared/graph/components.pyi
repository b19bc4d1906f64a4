# Used from compiled code alone; see components.pxd.
