"""Solves benchmark problems, checks each value, and prints CPU time, memory and counters.

Options after `--` go to `ssplan solve`. The exit code is 1 if a value is wrong or a run fails.
"""

import argparse
import csv
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from operator import attrgetter
from pathlib import Path
from typing import Any

from problems import SUITES, Collection, Problem
from processes import SSPLAN, kill_running, measure

ROOT = Path(__file__).resolve().parent.parent
TINY_PROBLEM = ROOT / "examples/delivery/problem.pddl"
RECORDED_YARDSTICK = 0.64
TOLERANCE = 2e-4
# With fewer states, the memory of the task and the heuristic swamps theirs.
FEWEST_STATES_FOR_SIZE = 10_000
COUNTERS = ("generated_states", "states", "actions", "q_values", "heuristic_calls", "peak_memory_mb")
PHASES = ("read", "setup", "search", "heuristic", "check")
ANSWER = ("value", "lower_bound", "initial_heuristic")
FIELDS = (
    *("problem", "domain", "status", *ANSWER, "reference", "seconds", "other_seconds", "speed_up", *COUNTERS),
    "other_memory_mb",
    *("bytes_per_state", "ns_per_q_value", *(f"{phase}_seconds" for phase in PHASES), "error"),
)
# The field, heading, width and format of each printed column.
COLUMNS = (
    ("status", "status", 12, ""),
    ("value", "value", 12, ".7g"),
    ("seconds", "CPU s", 7, ".2f"),
    ("other_seconds", "other s", 7, ".2f"),
    ("speed_up", "ratio", 6, ".2f"),
    ("peak_memory_mb", "MB", 5, ".0f"),
    ("other_memory_mb", "other MB", 8, ".0f"),
    ("generated_states", "states", 11, ","),
    ("bytes_per_state", "B/state", 7, ".0f"),
    ("q_values", "Q-values", 14, ","),
    ("ns_per_q_value", "ns/Q", 6, ".0f"),
    ("heuristic_calls", "h calls", 11, ","),
)
Row = dict[str, Any]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    kinds = (
        f"a suite ({', '.join(SUITES)}), a name or pattern (elevators/p1*), a PPDDL file, or a file of these"
    )
    add("problems", nargs="*", default=["speed"], help=f"{kinds}; by default the speed suite")
    add(
        "--data",
        type=Path,
        default=ROOT.parent / "shared/benchmarks",
        help="the folder of problems and tables",
    )
    add("--time-limit", type=float, default=30, metavar="SECONDS", help="CPU time for each run (30)")
    add("--memory-limit", default="8G", metavar="SIZE", help="for each run (8G)")
    add("--jobs", type=int, default=1, help="runs at a time; more than one disturbs the times")
    add("--csv", type=Path, metavar="FILE", help="write every figure here, a row as each run ends")
    add("--against", metavar="COMMAND", help="time this too; {domain}, {problem} and {penalty} are filled in")
    add("--repeats", type=int, default=1, help="time each problem so often, in turn, and take the median")
    add("--probfd", metavar="CONFIGURATION", help="compare with this one, such as ilao+roc, not the best")
    add("--yardstick", type=float, metavar="SECONDS", help="what yardstick.py prints here; saves running it")
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    arguments = parser.parse_intermixed_args(sys.argv[1:split])
    arguments.solve_options = sys.argv[split + 1 :]
    try:
        arguments.problems = Collection(arguments.data, arguments.probfd).select(arguments.problems)
    except LookupError as error:
        parser.error(str(error))
    return arguments


class Benchmark:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self._arguments = arguments
        self._scale = 1.0
        self.other = arguments.against
        if not arguments.against and any(problem.probfd_seconds for problem in arguments.problems):
            script = [sys.executable, str(arguments.data / "yardstick.py")]
            self._scale = (arguments.yardstick or float(subprocess.check_output(script))) / RECORDED_YARDSTICK
            self.other = f"probfd's recorded time x {self._scale:.2f} (an estimate, not a side-by-side run)"
        tiny = measure([*SSPLAN, "solve", str(TINY_PROBLEM), "--json"], 30)
        if tiny.exit_code != 0:
            sys.exit(f"ssplan cannot solve {TINY_PROBLEM}: {tiny.errors}")
        self._base_memory = json.loads(tiny.output)["statistics"]["peak_memory_mb"]

    def run(self, problem: Problem) -> Row:
        arguments = self._arguments
        options = ["--penalty", problem.penalty, "--costs", problem.costs, "--json", "--quiet"]
        options += ["--time-limit", str(arguments.time_limit), "--memory-limit", arguments.memory_limit]
        command = [*SSPLAN, "solve", *map(str, problem.files), *options, *arguments.solve_options]
        turns = [
            (measure(command, arguments.time_limit), self._other(problem)) for _ in range(arguments.repeats)
        ]
        run = sorted((own for own, _ in turns), key=attrgetter("seconds"))[len(turns) // 2]
        row: Row = {"problem": problem.name, "domain": problem.domain, "seconds": run.seconds}
        row |= sorted((other for _, other in turns), key=_other_time)[len(turns) // 2]
        try:
            result = json.loads(run.output)
        except ValueError:
            return row | {"status": "FAILED", "error": f"exit code {run.exit_code}: {run.errors.strip()}"}
        row |= self._figures(result) | _verdict(problem, result)
        if row["status"] == "solved" and row["other_seconds"]:
            row["speed_up"] = row["other_seconds"] / run.seconds
        return row

    def _figures(self, result: dict[str, Any]) -> Row:
        counters, seconds = result["statistics"], result["statistics"].get("seconds", {})
        row = {name: result[name] for name in ANSWER} | {name: counters.get(name) for name in COUNTERS}
        if (row["generated_states"] or 0) >= FEWEST_STATES_FOR_SIZE:
            row["bytes_per_state"] = (
                (row["peak_memory_mb"] - self._base_memory) * 2**20 / row["generated_states"]
            )
        if row["q_values"]:
            row["ns_per_q_value"] = seconds["search"] * 1e9 / row["q_values"]
        return row | {f"{phase}_seconds": seconds.get(phase) for phase in PHASES}

    def _other(self, problem: Problem) -> Row:
        if not self._arguments.against:
            return {"other_seconds": problem.probfd_seconds and problem.probfd_seconds * self._scale}
        command = shlex.split(self._arguments.against)
        if len(problem.files) == 1 and "{domain}" in command:
            command.remove("{domain}")
        fields = {"{domain}": problem.files[0], "{problem}": problem.files[-1], "{penalty}": problem.penalty}
        for field, value in fields.items():
            command = [word.replace(field, str(value)) for word in command]
        run = measure(command, self._arguments.time_limit)
        solved = run.exit_code == 0 and run.seconds <= self._arguments.time_limit
        return {"other_seconds": run.seconds if solved else None, "other_memory_mb": run.megabytes}


def _other_time(row: Row) -> float:
    return row["other_seconds"] or float("inf")


def _verdict(problem: Problem, result: dict[str, Any]) -> Row:
    """The status, or WRONG if the result contradicts the reference value."""
    config, reference = result["config"], problem.value
    settings = [config.get(name) for name in ("dead_ends", "penalty", "costs", "discount")]
    if reference is None or settings != ["penalty", float(problem.penalty), problem.costs, None]:
        return {"status": result["status"]}
    margin, value, bound = TOLERANCE * max(1, reference), result["value"], result["lower_bound"]
    too_low = value is not None and value < reference - margin
    too_high = result["status"] == "solved" and value > reference + margin
    if too_low or too_high or (bound or 0) > reference + margin:
        error = f"the reference value is {reference}; the value is {value}, the lower bound {bound}"
        return {"status": "WRONG", "reference": reference, "error": error}
    return {"status": result["status"], "reference": reference}


def print_row(row: Row, width: int) -> None:
    cells = ("-" if row.get(name) is None else format(row[name], style) for name, _, _, style in COLUMNS)
    print(row["problem"].ljust(width), *map(str.rjust, cells, (column[2] for column in COLUMNS)), flush=True)
    if "error" in row:
        print("   ", row["error"], flush=True)


def print_summary(rows: list[Row], other: str | None) -> None:
    groups: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        groups[row["domain"]].append(row)
    width = max(map(len, [*groups, "domain"]))
    headings = ("runs", "solved", "checked", "other", "CPU s", "ratio", "B/state")
    print("\n" + "domain".ljust(width), *(heading.rjust(8) for heading in headings))
    for name, group in [*groups.items(), ("all", rows)]:
        solved = [row for row in group if row["status"] == "solved"]
        counts = (group, solved, _column(solved, "reference"), _column(group, "other_seconds"))
        means = [_mean(solved, "seconds", ".2f"), _mean(solved, "speed_up", ".2f")]
        cells = [*(str(len(items)) for items in counts), *means, _mean(group, "bytes_per_state", ".0f")]
        print(name.ljust(width), *(cell.rjust(8) for cell in cells))
    print("\nMeans are geometric: times over the solved problems, and ratios over those that both solved.")
    if other:
        print(f"other: {other}")


def _column(rows: list[Row], name: str) -> list[float]:
    return [row[name] for row in rows if row.get(name) is not None]


def _mean(rows: list[Row], name: str, style: str) -> str:
    values = [value for value in _column(rows, name) if value > 0]
    return format(statistics.geometric_mean(values), style) if values else "-"


def main() -> int:
    arguments, rows = parse_arguments(), []
    with ExitStack() as stack:
        # The runs pay for their history as a user's do, but stay out of the user's.
        os.environ["SSPLAN_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
        benchmark = Benchmark(arguments)
        file = stack.enter_context((arguments.csv or Path(os.devnull)).open("w", newline="", buffering=1))
        table = csv.DictWriter(file, FIELDS)
        table.writeheader()
        width = max(len(problem.name) for problem in arguments.problems)
        print("problem".ljust(width), *(heading.rjust(size) for _, heading, size, _ in COLUMNS))
        pool = ThreadPoolExecutor(max(arguments.jobs, 1))
        try:
            for row in pool.map(benchmark.run, arguments.problems):
                rows.append(row)
                table.writerow(row)
                print_row(row, width)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            kill_running()
    print_summary(rows, benchmark.other)
    return int(any("error" in row for row in rows))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
