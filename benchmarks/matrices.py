"""Times whole matrix models, from matrices in memory to every state's value and action.

The discounted suite runs beside QuantEcon's modified policy iteration (pip install quantecon), whose
compilation and set-up are left out. With --grid, a slippery grid without a discount runs alone, and again
with a tenth of the states.
"""

import argparse
import ctypes
import os
import resource
import runpy
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import ssplan

GAP = 1e-4


def timed(call: Callable[[], Any], repeats: int) -> tuple[Any, float]:
    """The median CPU time."""
    seconds = []
    for _ in range(repeats):
        answer, start = None, time.process_time()
        answer = call()
        seconds.append(time.process_time() - start)
    return answer, statistics.median(seconds)


def _forget_free_memory() -> None:
    """Otherwise a solve could reuse resident memory, unseen."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")


def added_bytes(call: Callable[[], Any]) -> int:
    """How far the call raises the resident memory. It runs in a child, whose peak starts afresh."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            if sys.platform == "linux":
                _forget_free_memory()
            before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            call()
            os.write(writing, b"%d" % (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before))
        finally:
            os._exit(0)
    os.close(writing)
    os.waitpid(child, 0)
    with os.fdopen(reading) as pipe:
        return int(pipe.read()) * (1 if sys.platform == "darwin" else 1024)


def solve(model: ssplan.Matrices, **settings: Any) -> Any:
    policy = ssplan.solve(model, **settings).policy
    assert policy is not None
    return policy.arrays()[0]


def quantecon(transitions: list[Any], rewards: Any, discount: float, accuracy: float) -> Callable[[], Any]:
    from quantecon.markov import DiscreteDP

    size, count = rewards.shape
    states, actions = np.divmod(np.arange(size * count), count)
    rows = sparse.vstack(transitions, format="csr")[actions * size + states]
    model = DiscreteDP(rewards.ravel(), rows, discount, states, actions)
    return lambda: model.solve("modified_policy_iteration", epsilon=accuracy, max_iter=10**6).v


def compare(name: str, build: Callable[[], Any], discount: float, repeats: int) -> float:
    transitions, rewards = build()
    model = ssplan.Matrices(transitions, rewards)
    values, seconds = timed(lambda: solve(model, discount=discount), repeats)
    given = rewards.nbytes + sum(
        part.data.nbytes + part.indices.nbytes + part.indptr.nbytes for part in transitions
    )
    accuracy = GAP * max(1, np.abs(values).min())
    theirs, other = timed(quantecon(transitions, rewards, discount, accuracy), repeats)
    if np.abs(values - theirs).max() > 2 * accuracy:
        sys.exit(f"WRONG: the values of {name} differ by {np.abs(values - theirs).max():g}")
    peak = added_bytes(lambda: solve(model, discount=discount))
    print(f"{name:<16}{seconds:>9.3f}{other:>12.3f}{other / seconds:>7.1f}{peak / given:>15.1f}", flush=True)
    return other / seconds


def time_grids(build: Callable[[int], Any], arguments: argparse.Namespace) -> None:
    settings = {"dead_ends": "avoid"} | ({"solver": arguments.solver} if arguments.solver else {})
    times = []
    for side in (round(arguments.grid / 10**0.5), arguments.grid):
        model = ssplan.Matrices(build(side)[0], goals=[side**2 - 1])
        values, seconds = timed(partial(solve, model, **settings), arguments.repeats)
        print(
            f"{len(values):,} states: {seconds:.2f} s, and the far corner costs {values[0]:.6g}", flush=True
        )
        times.append(seconds)
    print(f"ten times the states take {times[1] / times[0]:.1f} times as long", flush=True)
    if arguments.release:
        print("the release, with tvi:", flush=True)
        options = [f"--grid={arguments.grid}", f"--data={arguments.data}", "--solver=tvi", "--repeats=1"]
        subprocess.run([arguments.release, __file__, *options], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("models", nargs="*", help="names from the suite; by default all")
    add("--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared/benchmarks")
    add("--repeats", type=int, default=3)
    add("--grid", type=int, metavar="SIDE", help="time the grid of this side, with every step at cost 1")
    add("--solver", help="for the grid")
    add("--release", metavar="PYTHON", help="for the grid: also time tvi in this other installation")
    arguments = parser.parse_args()
    models = runpy.run_path(str(arguments.data / "matrix_models.py"))
    solve(ssplan.Matrices(*models["forest"](10_000)), discount=0.5)  # Imports are not timed.
    if arguments.grid:
        time_grids(models["grid"], arguments)
        return
    transitions, rewards = models["forest"](10)
    quantecon(transitions, rewards, 0.5, GAP)()
    print("model            ssplan, s  QuantEcon, s  ratio  memory/input")
    suite = {name: models["SUITE"][name] for name in arguments.models or models["SUITE"]}
    ratios = [compare(name, build, discount, arguments.repeats) for name, (build, discount) in suite.items()]
    print(f"geometric mean of the ratios: {statistics.geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()
