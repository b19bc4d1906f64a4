"""What a limit leaves on the competition's large problems, and what that costs elsewhere."""

import argparse
import csv
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

_PATTERNS = ("*/blocksworld/p*", "2006/zenotravel/p*", "2006/random/p*", "2008/boxworld/p*-b10-*")


def ssplan(*arguments: object) -> dict[str, Any]:
    command = [sys.executable, "-m", "ssplan", *map(str, arguments), "--json", "--no-history"]
    output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    return dict(json.loads(output)) if output else {"status": "refused"}


def at_the_limit(folder: Path, seconds: str, only: str) -> None:
    unsolved = confirmed = reaching = 0
    problems = [path for pattern in _PATTERNS for path in sorted((folder / "ippc").glob(pattern))]
    for path in (path for path in problems if only in str(path)):
        with tempfile.TemporaryDirectory() as scratch:
            policy = Path(scratch, "policy.json")
            result = ssplan("solve", path, "--penalty", 10000, "--time-limit", seconds, "--policy", policy)
            line = f"{path.relative_to(folder)}: {result['status']}"
            unsolved += result["status"] == "time-limit"
            if result["status"] == "time-limit" and policy.exists():
                value, bound, chance = result["value"], result["lower_bound"], result["goal_probability"]
                checked = ssplan("evaluate", path, "--policy", policy).get("value")
                agrees = checked is not None and abs(checked - value) <= 1e-6 * max(1, value)
                confirmed, reaching = confirmed + agrees, reaching + (agrees and chance >= 0.95)
                ratio = f"{result['upper_bound'] / bound:.2f}" if bound else "none"
                line += f", value {value:.5g}, ratio {ratio}, goal {chance:.3f}, confirmed {agrees}"
        print(line, flush=True)
    print(f"{unsolved} not solved, {confirmed} with a confirmed policy, {reaching} reach the goal with 0.95")


def overhead(folder: Path, only: str) -> None:
    ratios = []
    for row in csv.DictReader((folder / "hard-suite.csv").read_text().splitlines()):
        if only in row["id"]:
            given = ("solve", folder / row["domain_file"], folder / row["problem_file"])
            on, off = (
                ssplan(*given, "--penalty", row["penalty"], "--driver", driver)["statistics"]["seconds"][
                    "total"
                ]
                for driver in ("gap", "gap:anytime=false")
            )
            ratios.append(on / off)
            print(f"{row['id']}: {on:.2f} s, and {off:.2f} s without", flush=True)
    print(f"geometric mean {statistics.geometric_mean(ratios):.3f}, most {max(ratios):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["limit", "overhead"])
    parser.add_argument("--benchmarks", type=Path, default=Path("../shared/benchmarks"))
    parser.add_argument("--time-limit", default="10")
    parser.add_argument("--only", default="", help="a part of the problems' paths")
    given = parser.parse_args()
    if given.what == "limit":
        at_the_limit(given.benchmarks, given.time_limit, given.only)
    else:
        overhead(given.benchmarks, given.only)


if __name__ == "__main__":
    main()
