"""Samples runs of a policy."""

from ssplan.policy._simulation import Simulation, TraceStep, simulate

__all__ = ["Simulation", "TraceStep", "simulate"]
