"""Measures what `ssplan experiment` and `ssplan report` cost beyond the runs themselves.

    python benchmarks/experiment_overhead.py 1000 10000

Each run is a real forked process, but a plugin file replaces the solve by a made-up result.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ssplan.plugins.commands.generate import _tireworld

PROBLEMS, CONFIGURATIONS = 50, ("tied", "single", "all", "other")
STAND_IN = """
import random
from ssplan.result import Result
from ssplan.run import Run

def made_up(config):
    size = random.lognormvariate(8, 2)
    counters = dict.fromkeys(["q_values", "heuristic_calls", "states", "actions"], int(size) + 1)
    curve = sorted(random.random() for _ in range(21))
    rest = {"density": curve[10], "density_curve": curve, "peak_memory_mb": 30}
    rest["seconds"] = {"total": size / 1e5}
    return Result(status="solved", value=6.25, lower_bound=6.25, config=config, statistics=counters | rest)

Run.execute = lambda run: made_up(run.settings.to_plain())
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("runs", type=int, nargs="+", help=f"multiples of {PROBLEMS * len(CONFIGURATIONS)}")
    arguments = parser.parse_args()
    for wanted in arguments.runs:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            runs = lay_out(folder, wanted)
            seconds, megabytes = measure(folder, "experiment", "grid.toml", "--out", "out", "--jobs", "1")
            print(f"{runs} runs on one worker: {1000 * seconds / runs:.1f} ms each, peak {megabytes:.0f} MB")
            seconds, megabytes = measure(folder, "report", "out")
            print(f"their report: {seconds:.1f} s, peak {megabytes:.0f} MB", flush=True)


def lay_out(folder: Path, wanted: int) -> int:
    for index in range(PROBLEMS):
        path = folder / f"domain{index % 10}" / f"p{index}.pddl"
        path.parent.mkdir(exist_ok=True)
        path.write_text(_tireworld.DOMAIN + _tireworld.problem(1, 0))
    seeds = range(max(1, wanted // (PROBLEMS * len(CONFIGURATIONS))))
    tables = "".join(f"[configurations.{name}]\nepsilon = 1e-{n}\n" for n, name in enumerate(CONFIGURATIONS))
    top = f'problems = "*/*.pddl"\nplugin = "stand_in.py"\nseeds = {list(seeds)}\n'
    (folder / "grid.toml").write_text(top + tables)
    (folder / "stand_in.py").write_text(STAND_IN)
    return len(seeds) * PROBLEMS * len(CONFIGURATIONS)


def measure(folder: Path, *arguments: str) -> tuple[float, float]:
    """The command's wall time, start included, and its peak memory."""
    start = time.monotonic()
    command = [sys.executable, "-m", "ssplan", *arguments, "--no-history", "--quiet"]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments[0]} failed")
    return time.monotonic() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


if __name__ == "__main__":
    main()
