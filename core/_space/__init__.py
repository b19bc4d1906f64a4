"""Inline functions that are compiled into `ssplan.space`."""
