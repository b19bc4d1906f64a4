"""Algorithms that compute a value function and a policy."""
