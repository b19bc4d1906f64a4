"""Times a million simulated steps on each kind of model: python benchmarks/simulation.py

The time is that of a policy's first simulation, so it includes fetching the transitions and tracing a run.
"""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from scipy import sparse

import ssplan

STEPS = 1_000_000
DELIVERY = Path(__file__).resolve().parent.parent / "examples/delivery/problem.pddl"


class Grid(ssplan.Model):
    size = 60

    def initial_state(self) -> tuple[int, int]:
        return 0, 0

    def is_goal(self, state: Any) -> bool:
        return bool(min(state) == self.size)

    def actions(self, state: Any) -> list[int]:
        return [axis for axis in (0, 1) if state[axis] < self.size]

    def outcomes(self, state: Any, action: int) -> list[tuple[Any, float]]:
        row, column = state
        back = (max(row - 1, 0), column) if action else (row, max(column - 1, 0))
        return [((row + 1 - action, column + action), 0.8), (back, 0.2)]


def scattered(states: int, own_rewards: bool) -> ssplan.Matrices:
    """Every step leads to one of three states anywhere, so few steps meet a state again."""
    generator = np.random.default_rng(0)

    def matrix(entries: Any, columns: Any) -> Any:
        return sparse.csr_matrix((entries, (np.repeat(np.arange(states), 3), columns)), (states, states))

    targets = generator.integers(states, size=(2, 3 * states))
    transitions = [matrix(np.full(3 * states, 1 / 3), columns) for columns in targets]
    rewards = [matrix(generator.random(3 * states), columns) for columns in targets]
    return ssplan.Matrices(transitions, rewards if own_rewards else generator.random((states, 2)))


def cases() -> Iterator[tuple[str, Any, dict[str, Any]]]:
    yield "PPDDL", DELIVERY, {}
    yield "Python model", Grid(), {}
    yield "Python model, horizon 200", Grid(), {"horizon": 200}
    yield "100,000 states", scattered(100_000, False), {"discount": 0.9}
    yield "100,000 states, own rewards", scattered(100_000, True), {"discount": 0.9}


def main() -> None:
    for name, model, settings in cases():
        policy = ssplan.solve(model, penalty=500, **settings).policy
        assert policy is not None
        runs = int(STEPS / policy.simulate(100).mean_steps)
        fresh = attrs.evolve(policy)
        started = time.process_time()
        steps = runs * fresh.simulate(runs).mean_steps
        print(f"{name:<30} {(time.process_time() - started) * STEPS / steps:.3f} s for {STEPS:,} steps")


if __name__ == "__main__":
    main()
