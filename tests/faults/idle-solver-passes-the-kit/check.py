"""A solver that does nothing passes the conformance kit, because the check solves the task in its place."""

import ssplan
import ssplan.testing


class Idle(ssplan.Solver):
    def solve(self, epsilon):
        return False


try:
    ssplan.testing.check_solver(Idle, tasks=10)
except AssertionError:
    pass
else:
    raise SystemExit("the kit passed a solver that does nothing")
