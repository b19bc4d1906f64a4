"""Algorithms on a search space."""
