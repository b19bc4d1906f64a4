"""Building ground tasks, and relaxing them."""
