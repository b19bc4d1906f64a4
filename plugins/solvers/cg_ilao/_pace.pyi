# Used from compiled code alone; see _pace.pxd.
