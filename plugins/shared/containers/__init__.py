"""Lists of lists, and the hand-over of arrays to numpy."""
