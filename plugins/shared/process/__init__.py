"""Child processes and threads that keep to a run's limits."""
