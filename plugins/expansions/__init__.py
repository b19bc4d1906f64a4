"""Which actions a fringe state brings into the partial SSP."""
