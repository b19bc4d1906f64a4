"""Algorithms that several plugins use."""
