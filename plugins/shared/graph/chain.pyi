# Used from compiled code alone; see chain.pxd.
