"""Times `Controller.act`, on its policy and off it, against fresh solves."""

import argparse
import random
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import cast

import ssplan
from ssplan.ground import GroundSSP
from ssplan.run import Run
from ssplan.settings import Settings
from ssplan.source import Source


def walk_ends(problem: Path, count: int, longest: int, seed: int) -> Iterator[frozenset[str]]:
    """The last states of random walks in the task as it is written, with all their atoms."""
    ssp, chance = Run(Settings(problem=problem)).read(prune=False), random.Random(seed)
    assert isinstance(ssp, GroundSSP)
    for _ in range(count):
        state = ssp.initial_distribution()[0][0]
        for _ in range(chance.randint(1, longest)):
            if ssp.is_goal(state) or not (actions := ssp.transitions(state)):
                break
            successors, weights = zip(*chance.choice(actions)[2], strict=True)
            state = chance.choices(successors, weights)[0]
        yield ssp.state_label(state)


def seconds_for(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def solve_from(problem: Path, penalty: float, state: frozenset[str] | None) -> None:
    source = Source(problem=problem, initial_state=None if state is None else sorted(state))
    assert Run(Settings(problem=problem, penalty=penalty)).execute(source).status == "solved"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problem", type=Path, help="such as ../shared/benchmarks/paper/elevators/p12.pddl")
    parser.add_argument("--penalty", type=float, default=10_000)
    parser.add_argument("--walks", type=int, default=30)
    parser.add_argument("--steps", type=int, default=30, help="the most that a walk takes")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()

    controller = ssplan.Controller(given.problem, penalty=given.penalty)
    policy = controller.result.policy
    assert policy is not None
    known = [list(cast("frozenset[str]", state)) for state in policy]
    for name in ("first", "second"):
        times = [seconds_for(partial(controller.act, state)) for state in known]
        print(f"on the policy, {name} time: median {1e6 * statistics.median(times):.1f} µs")

    ends = dict.fromkeys(walk_ends(given.problem, given.walks, given.steps, given.seed))
    states = [state for state in ends if policy.status(state) == "unknown"]
    acting = [seconds_for(partial(controller.act, state)) for state in states]
    solving = [seconds_for(partial(solve_from, given.problem, given.penalty, state)) for state in states]
    whole = seconds_for(partial(solve_from, given.problem, given.penalty, None))
    median, ratios = (
        statistics.median(acting),
        [act / solve for act, solve in zip(acting, solving, strict=True)],
    )
    print(
        f"off the policy, {len(states)} states: median {1e3 * median:.2f} ms, most {1e3 * max(acting):.0f} ms"
    )
    print(f"a fresh solve from the initial state: {1e3 * whole:.0f} ms, {whole / median:.0f} times that")
    print(
        f"a fresh solve from each state: median {1e3 * statistics.median(solving):.0f} ms, "
        f"and in the median {1 / statistics.median(ratios):.0f} times its act"
    )


if __name__ == "__main__":
    main()
