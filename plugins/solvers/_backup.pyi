# Used from compiled code alone; see _backup.pxd.
