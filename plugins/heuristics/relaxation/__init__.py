"""Heuristics on the delete relaxation."""
