"""Times `max-prob` and `mcmp` beside the solve under a penalty, on problems with dead ends."""

import argparse
import json
import sys
from pathlib import Path

from problems import Collection
from processes import SSPLAN, measure

PROBLEMS = (
    "exploding-blocks-04/p07",
    "exploding-blocks-08/p06-*",
    "exploding-blocks-08/p08-*",
    "coresec/p07",
)
CRITERIA = ("penalty", "max-prob", "mcmp")
TIME_LIMIT = 30


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", default=PROBLEMS, help="as for run.py")
    parser.add_argument(
        "--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared/benchmarks"
    )
    arguments, solved = parser.parse_args(), True
    print("problem".ljust(40), *(name.rjust(18) for name in CRITERIA))
    for problem in Collection(arguments.data).select(arguments.problems):
        command = [*SSPLAN, "solve", *map(str, problem.files), "--json", "--quiet", "--no-history"]
        command += ["--penalty", problem.penalty, "--time-limit", str(TIME_LIMIT)]
        runs = [measure([*command, "--dead-ends", name], TIME_LIMIT) for name in CRITERIA]
        cells = [
            f"{run.seconds:.2f} s ({run.seconds / runs[0].seconds:.1f}x)"
            if run.exit_code == 0
            else json.loads(run.output or "{}").get("status", "FAILED")
            for run in runs
        ]
        solved &= all(run.exit_code == 0 for run in runs)
        print(problem.name.ljust(40), *(cell.rjust(18) for cell in cells), flush=True)
    return int(not solved)


if __name__ == "__main__":
    sys.exit(main())
