"""Samples runs of a policy."""

from ssplan.monitor import Monitor
from ssplan.policy import Policy
from ssplan.policy._simulation import Simulation, TraceStep

__all__ = ["Simulation", "TraceStep", "simulate"]


def simulate(policy: Policy, runs: int, seed: int, max_steps: int, monitor: Monitor) -> Simulation:
    """The same as `policy.simulate`."""
    return policy.simulate(runs, seed, max_steps, monitor)
