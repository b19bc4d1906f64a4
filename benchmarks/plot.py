"""Draws how many problems are solved within each CPU time, from a CSV file that run.py wrote."""

import argparse
import csv
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("picture", type=Path)
    parser.add_argument("--other", default="probfd, best configuration for each problem (recorded)")
    parser.add_argument("--time-limit", type=float, default=30)
    arguments = parser.parse_args()
    with arguments.results.open(newline="") as file:
        rows = list(csv.DictReader(file))
    curves = {
        "ssplan, default settings": [float(row["seconds"]) for row in rows if row["status"] == "solved"],
        arguments.other: [float(row["other_seconds"]) for row in rows if row["other_seconds"]],
    }
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    for label, seconds in curves.items():
        times = sorted(time for time in seconds if time <= arguments.time_limit)
        axes.step(
            [*times, arguments.time_limit], [*range(1, len(times) + 1), len(times)], where="post", label=label
        )
    axes.set(xscale="log", xlabel="CPU seconds, whole process", ylabel=f"problems solved, of {len(rows)}")
    axes.set(xlim=(0.1, arguments.time_limit), ylim=(0, len(rows)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "ssplan"}):
        figure.savefig(
            arguments.picture, metadata={"Date": None} if arguments.picture.suffix == ".svg" else None
        )


if __name__ == "__main__":
    main()
