"""Reads a policy file, and joins it to its model."""

from ssplan.policy._loading import load
from ssplan.policy._reader import PolicyFile, read_policy

__all__ = ["PolicyFile", "load", "read_policy"]
