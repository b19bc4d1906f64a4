"""A fast optimal planner for stochastic shortest path problems."""
