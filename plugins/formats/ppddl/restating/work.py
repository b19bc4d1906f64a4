"""Counts the work of restating against the limit on a task's size."""

from ssplan.errors import InputError
from ssplan.monitor import Monitor
from ssplan.plugins.formats.ppddl._limits import Limits

PARTS_PER_STEP = 40
"""A step in Python takes the time and the memory of about this many compiled parts."""


class Work:
    def __init__(self, limits: Limits, monitor: Monitor) -> None:
        self.limits, self.monitor = limits, monitor
        self.steps_left = limits.max_size // PARTS_PER_STEP + 1

    def spend(self, steps: int = 1) -> None:
        self.monitor.poll()
        self.steps_left -= steps
        if self.steps_left < 0:
            raise self.refusal()

    def refusal(self) -> InputError:
        subject = "with its numbers and derived predicates written out, the ground task has"
        return InputError(self.limits.refusal("max_size", subject, "parts"))
