"""Times --risk: beside the solve without a limit, or with --lp beside HiGHS on the whole linear program.

The limit is the risk of the policy without one, plus a twentieth of its chance of success.
"""

import argparse
import json
import math
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from problems import Collection, Problem
from processes import SSPLAN, measure
from scipy import sparse
from scipy.optimize import linprog
from scipy.sparse.csgraph import dijkstra

import ssplan
from ssplan.native.table import Table
from ssplan.plugins.shared.graph.exploration import Exploration
from ssplan.run import Run
from ssplan.settings import Settings

WITH_DEAD_ENDS = [
    "exploding-blocks-04/p10",
    "exploding-blocks-08/p08-*",
    "exploding-blocks-08/p1[01]-*",
    "ippc/2006/ex-blocksworld/p10",
    "ippc/2008/ex-blocksworld/p10-*",
    "wild/massle/agricola/stage1-seed1.pddl",
    "ippc/2006/schedule/p08",
    "ippc/2008/rectangle-tireworld/p1[34]-*",
]
OF_MIDDLE_SIZE = ["coresec/p04", "triangle-tireworld/p04", "ippc/2006/tireworld/p04"]
ROOM = 0.05


def risk_beside(goal_probability: float) -> float:
    return 1 - (1 - ROOM) * goal_probability


def solved(problem: Problem, time_limit: float, *options: str) -> tuple[dict[str, Any], float]:
    """The result, and the CPU time of its whole process."""
    command = [*SSPLAN, "solve", *map(str, problem.files), "--costs", problem.costs, "--json", *options]
    run = measure([*command, "--time-limit", str(time_limit)], time_limit)
    if not run.output:
        sys.exit(f"{problem.name}: {run.errors}")
    return json.loads(run.output), run.seconds


def beside_no_limit(problem: Problem, most_ratio: float) -> tuple[float, bool]:
    """The ratio of the times, and whether the run within the limit has finished."""
    free, seconds = solved(problem, 60, "--penalty", problem.penalty)
    if free["status"] != "solved":
        sys.exit(f"{problem.name} is not solved without a limit")
    risk = risk_beside(free["goal_probability"])
    limited, ours = solved(problem, most_ratio * seconds, "--risk", repr(risk))
    print(
        f"{problem.name:<60}{risk:>8.4f}{seconds:>9.2f}{ours:>9.2f}{ours / seconds:>8.1f}"
        f"{limited['statistics'].get('priced_solves', 0):>8}  {limited['status']}",
        flush=True,
    )
    return ours / seconds, limited["status"] == "solved"


def program(table: Table, risk: float) -> dict[str, Any]:
    """The occupation-measure LP, over the states that can reach a goal."""
    size, count = len(table.goals), len(table.costs)
    moves = sparse.csr_array((table.probabilities, table.successors, table.outcome_starts), (count, size))
    owning = sparse.csr_array((np.ones(count), np.arange(count), table.choice_starts), (size, count))
    goals = np.flatnonzero(table.goals)
    dead = np.isinf(dijkstra((owning @ moves).T, indices=goals, unweighted=True, min_only=True))
    rows, columns = ~dead & ~table.goals, np.repeat(~dead, np.diff(table.choice_starts))
    return {
        "c": table.costs[columns],
        "A_eq": (owning - moves.T).tocsr()[rows].tocsc()[:, columns],
        "b_eq": table.initial[rows],
        "A_ub": sparse.csr_array((moves @ dead)[None, columns]),
        "b_ub": [risk - table.initial[dead].sum()],
    }


def beside_highs(problem: Problem, time_limit: float) -> tuple[float, bool]:
    """The ratio of the times, and whether HiGHS has finished. Its time leaves out building the program."""
    free = ssplan.solve(*problem.files, costs=problem.costs, penalty=problem.penalty)
    risk = risk_beside(free.goal_probability or 0)
    started = time.process_time()
    result = ssplan.solve(*problem.files, costs=problem.costs, risk=risk)
    ours = time.process_time() - started

    files = dict(zip(("problem", "domain"), reversed(problem.files), strict=False))
    run = Run(Settings.of({**files, "costs": problem.costs}))
    exploration = Exploration(run.read(prune=False), run.monitor)
    exploration.grow(math.inf)
    whole = program(table := exploration.table(), risk)
    started = time.process_time()
    found = linprog(**whole, options={"time_limit": time_limit})
    theirs = time.process_time() - started
    optimum = found.fun if found.success else None
    if result.value is None or (optimum is not None and abs(result.value - optimum) > 2e-4 * max(1, optimum)):
        sys.exit(f"{problem.name}: WRONG, {result.value} against {found.fun}")
    ending = "solved" if found.success else "not finished"
    print(
        f"{problem.name:<46}{len(table.goals):>10,}{ours:>9.3f}{theirs:>9.1f}{theirs / ours:>8.0f}  {ending}",
        flush=True,
    )
    return theirs / ours, bool(found.success)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "problems", nargs="*", help="names or patterns; by default a list for each comparison"
    )
    parser.add_argument(
        "--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared/benchmarks"
    )
    parser.add_argument("--lp", action="store_true", help="compare with HiGHS")
    parser.add_argument("--highs-limit", type=float, default=40, help="its seconds for each problem")
    parser.add_argument(
        "--most-ratio", type=float, default=20, help="at which a run within a limit is stopped"
    )
    given = parser.parse_args()
    words = given.problems or (OF_MIDDLE_SIZE if given.lp else WITH_DEAD_ENDS)
    files = [str(given.data / word) if (given.data / word).is_file() else word for word in words]
    problems = Collection(given.data).select(files)
    if given.lp:
        print(f"{'problem':<46}{'states':>10}{'ours s':>9}{'HiGHS s':>9}{'ratio':>8}")
        rows = [beside_highs(problem, given.highs_limit) for problem in problems]
    else:
        print(f"{'problem':<60}{'risk':>8}{'free s':>9}{'risk s':>9}{'ratio':>8}{'solves':>8}")
        rows = [beside_no_limit(problem, given.most_ratio) for problem in problems]
    ratios, finished = zip(*rows, strict=True)
    print(f"Geometric mean of the ratios: {'' if all(finished) else 'at least '}", end="")
    print(f"{statistics.geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()
