# Used from compiled code alone; see arrays.pxd.
