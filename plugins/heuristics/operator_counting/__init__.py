"""Heuristics that bound how often actions are applied, by a linear program."""
