"""Times ssplan beside Storm on the speed suite: CPU time and peak memory of whole processes.

stormpy is under the GPL, so it lives in an environment of its own, whose Python --storm names. Without that,
the suite's recorded figures for Storm stand in.
"""

import argparse
import csv
import json
import math
import sys
from pathlib import Path
from statistics import geometric_mean

from processes import SSPLAN, Measurement, measure

PEER = str(Path(__file__).with_name("storm_peer.py"))
TIME_LIMIT = 300


def storm(python: str, engine: str, arguments: list[str], reference: float) -> Measurement:
    found = measure([python, PEER, engine, *arguments], TIME_LIMIT)
    if found.exit_code or not math.isclose(float(found.output.split()[-1]), reference, rel_tol=1e-5):
        sys.exit(f"Storm's {engine} engine failed on {arguments}: {found.output}{found.errors}")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of speed-suite.csv")
    parser.add_argument("--storm", metavar="PYTHON", help="a Python that has stormpy 2")
    parser.add_argument("--only", default="", help="parts of file names, joined by commas")
    options = parser.parse_args()
    with (options.folder / "speed-suite.csv").open(newline="") as file:
        rows = [
            row
            for row in csv.DictReader(file)
            if any(it in row["jani_file"] for it in options.only.split(","))
        ]
    print(f"{'':44}{'ssplan':>16}{'Storm, sparse':>17}{'ratio':>7}{'best engine':>13}{'ratio':>7}")
    ratios, wrong = [], 0
    for row in rows:
        path, name, constants = str(options.folder / row["jani_file"]), row["property"], row["constants"]
        settings = ["--property", name, *(["--constants", constants] if constants else [])]
        ours = measure([*SSPLAN, "solve", path, *settings, "--json", "--no-history"], TIME_LIMIT)
        value, reference = json.loads(ours.output or "{}").get("value"), float(row["reference"])
        is_right = ours.exit_code == 0 and value is not None and math.isclose(value, reference, rel_tol=1e-6)
        seconds, memory, best = (
            float(row[key]) for key in ("sparse_seconds", "sparse_memory_mb", "best_seconds")
        )
        if options.storm:
            sparse = storm(options.storm, "sparse", [path, name, constants], reference)
            seconds, memory, best = sparse.seconds, sparse.megabytes, sparse.seconds
            if row["best_engine"] != "sparse":
                best = min(
                    best, storm(options.storm, row["best_engine"], [path, name, constants], reference).seconds
                )
        ratios.append((seconds / ours.seconds, best / ours.seconds, ours.megabytes / memory))
        wrong += not is_right
        print(
            f"{Path(path).stem + ' ' + name:44}{ours.seconds:6.2f} s {ours.megabytes:4.0f} MB"
            f"{seconds:7.2f} s {memory:4.0f} MB{ratios[-1][0]:7.1f}{best:11.2f} s{ratios[-1][1]:7.1f}",
            "" if is_right else f"WRONG: {value} {ours.errors}",
            flush=True,
        )
    to_sparse, to_best, memories = zip(*ratios, strict=True)
    print(f"Speed against the sparse engine: {geometric_mean(to_sparse):.2f}, at least {min(to_sparse):.2f}")
    print(f"Speed against the best engine: {geometric_mean(to_best):.2f}, at least {min(to_best):.2f}")
    print(f"Memory against the sparse engine: {geometric_mean(memories):.2f}, at most {max(memories):.2f}")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
