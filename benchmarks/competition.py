"""Solves the 2008 competition's problems for their own objective, and prints how far it gets, by domain.

Where `criteria-values.csv` has a value, it is checked. The exit code is 1 if one is wrong or a run fails.
"""

import argparse
import csv
import json
import os
import shlex
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from problems import Collection
from processes import SSPLAN, kill_running, measure

ROOT = Path(__file__).resolve().parent.parent
METRIC = "--costs metric"
TOLERANCE = 2e-4
ENDINGS = ("solved", "limit, a policy", "limit", "earns for ever", "too large", "WRONG", "FAILED")
_BAD_INPUT = 31


def references(data: Path) -> dict[tuple[str, str], float]:
    """By problem and options."""
    with (data / "criteria-values.csv").open(newline="", encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["options"].startswith(METRIC)]
    return {(row["id"], row["options"]): float(row["value"]) for row in rows}


def solve(files: tuple[Path, ...], options: str, seconds: float, reference: float | None) -> tuple[str, str]:
    """How the run ended, and a line about it."""
    limits = ["--time-limit", str(seconds), "--memory-limit", "4G"]
    run = measure(
        [*SSPLAN, "solve", *map(str, files), *shlex.split(options), *limits, "--json", "-q"], seconds
    )
    if not run.output:
        ending = "earns for ever" if "earns for ever" in run.errors else "too large"
        message = run.errors.strip().partition("\n")[0]
        return ending if run.exit_code == _BAD_INPUT else "FAILED", f"{run.seconds:6.2f} s  {message}"
    result = json.loads(run.output)
    value, bound = result["value"], result["upper_bound"]
    ending = "solved" if result["status"] == "solved" else "limit" if value is None else "limit, a policy"
    if reference is not None:
        margin = TOLERANCE * max(1, abs(reference))
        if (value is not None and value > reference + margin) or (
            bound is not None and bound < reference - margin
        ):
            ending = "WRONG"
    return ending, f"{run.seconds:6.2f} s  value {value}, at most {bound}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "problems", nargs="*", default=["*"], help="patterns of names, such as 'boxworld/p0*'; by default all"
    )
    add("--data", type=Path, default=ROOT.parent / "shared/benchmarks", help="the folder of problems")
    add("--time-limit", type=float, default=10, metavar="SECONDS", help="CPU time for each run (10)")
    add("--known", action="store_true", help="only the runs that have a reference value, also with a horizon")
    arguments = parser.parse_args()
    known, counts = references(arguments.data), defaultdict[str, Counter[str]](Counter)
    for problem in Collection(arguments.data).select(f"ippc/2008/{word}" for word in arguments.problems):
        listed = [options for name, options in known if name == problem.name]
        for options in listed if arguments.known else [METRIC]:
            ending, line = solve(
                problem.files, options, arguments.time_limit, known.get((problem.name, options))
            )
            counts[problem.domain.rpartition("/")[2]][ending] += 1
            print(f"{problem.name.removeprefix('ippc/2008/'):<52}{ending:<16}{line}", flush=True)
    total = sum(counts.values(), Counter[str]())
    endings = [ending for ending in ENDINGS if total[ending]]
    print(f"\n| Domain | problems | {' | '.join(endings)} |\n|---|{'---:|' * (len(endings) + 1)}")
    for domain, count in [*counts.items(), ("all", total)]:
        print(f"| {domain} | {count.total()} | {' | '.join(str(count[ending]) for ending in endings)} |")
    return int(bool(total["WRONG"] or total["FAILED"]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["SSPLAN_HOME"]:
        try:
            sys.exit(main())
        finally:
            kill_running()
