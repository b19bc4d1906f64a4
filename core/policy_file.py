"""Reads a policy file, joins it to its model, and evaluates it there."""

from ssplan.policy._loading import evaluate, load
from ssplan.policy._reader import PolicyFile, read_policy

__all__ = ["PolicyFile", "evaluate", "load", "read_policy"]
