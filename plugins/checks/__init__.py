"""Policy evaluation, the lower bound, and the loop that makes the two meet."""
