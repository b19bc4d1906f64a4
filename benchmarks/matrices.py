"""Times discounted sparse matrix models, beside pymdptoolbox's value iteration (pip install pymdptoolbox).

Both get the same matrices in memory, and are timed from there to the value and action of every state.
"""

import argparse
import resource
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

import ssplan

Model = tuple[list[Any], Any]
ACCURACY = 1e-4


def matrix(successors: list[Any], probabilities: list[float]) -> Any:
    size = len(successors[0])
    rows = np.tile(np.arange(size), len(successors))
    return sparse.csr_matrix(
        (np.repeat(probabilities, size), (rows, np.concatenate(successors))), (size, size)
    )


def forest(size: int) -> Model:
    """A stand of trees ages until it burns or is cut."""
    ages, bare = np.arange(size), np.zeros(size, int)
    rewards = np.column_stack([np.zeros(size), np.minimum(ages, 1.0)])
    rewards[-1] = 4, 2
    return [matrix([np.minimum(ages + 1, size - 1), bare], [0.9, 0.1]), matrix([bare], [1.0])], rewards


def grid(size: int) -> Model:
    """A slippery square, on which a few cells pay and a few cost."""
    side = int(size**0.5)
    row, column = np.divmod(np.arange(side * side), side)
    steps = [(0, 1), (1, 0), (0, -1), (-1, 0)]
    moved = [
        np.clip(row + down, 0, side - 1) * side + np.clip(column + right, 0, side - 1)
        for down, right in steps
    ]
    transitions = [matrix([moved[way], moved[way - 1], moved[way - 3]], [0.8, 0.1, 0.1]) for way in range(4)]
    cells = np.random.default_rng(0).choice([-5, -0.04, 1], side * side, p=[0.05, 0.945, 0.005])
    return transitions, np.repeat(cells[:, None], 4, axis=1)


def scattered(size: int) -> Model:
    """Four actions with three random successors each, and random rewards."""
    random = np.random.default_rng(0)
    transitions = [matrix(list(random.integers(size, size=(3, size))), [0.5, 0.3, 0.2]) for _ in range(4)]
    return transitions, random.normal(size=(size, 4))


MODELS = {"forest": forest, "grid": grid, "scattered": scattered}


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return call(), time.process_time() - start


def policy_values(model: Model, policy: Any, discount: float) -> Any:
    """Evaluates a policy without either planner."""
    states = np.arange(len(policy))
    chain = sparse.vstack(model[0], format="csr")[policy * len(states) + states]
    rewards, values = model[1][states, policy], np.zeros(len(states))
    for _ in range(int(np.log(1e-10) / np.log(discount)) + 1):
        values = rewards + discount * (chain @ values)
    return values


def compare(name: str, size: int, arguments: argparse.Namespace) -> bool:
    model, discount = MODELS[name](size), arguments.discount
    solve = partial(ssplan.solve, ssplan.Matrices(*model), discount=discount, solver=arguments.solver)
    result, seconds = timed(solve)
    values, _ = result.policy.arrays()
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )
    print(
        f"{name:<10}{len(values):>10,} states  ssplan {seconds:.3f} s (peak so far {memory:.0f} MB)", end=""
    )
    if arguments.alone:
        print()
        return True
    from mdptoolbox.mdp import ValueIteration

    other, setup = timed(lambda: ValueIteration(*model, discount, epsilon=ACCURACY))
    _, sweeps = timed(other.run)
    theirs = policy_values(model, np.array(other.policy), discount)
    print(
        f"  pymdptoolbox {setup:.2f} s set-up + {sweeps:.3f} s sweeps  ratio {(setup + sweeps) / seconds:.0f}"
    )
    agree = abs(theirs.mean() - result.value) <= 2 * ACCURACY * max(1, abs(result.value))
    if not agree:
        print(f"    WRONG: the policies are worth {result.value} and {theirs.mean()}")
    return bool(agree)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=list(MODELS), default=list(MODELS))
    parser.add_argument(
        "--states", type=int, default=16_000, help="pymdptoolbox's memory grows with its square"
    )
    parser.add_argument("--discount", type=float, default=0.95)
    parser.add_argument("--solver", default="cg-ilao")
    parser.add_argument("--alone", action="store_true", help="without pymdptoolbox, for larger sizes")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", sparse.SparseEfficiencyWarning)
    ssplan.solve(ssplan.Matrices(*forest(3)), discount=0.5, solver=arguments.solver)  # Imports are not timed.
    agreed = [compare(name, arguments.states, arguments) for name in arguments.models]
    return int(not all(agreed))


if __name__ == "__main__":
    sys.exit(main())
