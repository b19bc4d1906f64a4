"""Reads and grounds every PPDDL problem below a folder, and lists the convention or the message of each."""

import argparse
import time
from collections import Counter
from pathlib import Path

from ssplan import log
from ssplan.errors import InputError, Stopped, UnsupportedError
from ssplan.monitor import Monitor
from ssplan.plugins.formats.ppddl import holds_only_domain, read
from ssplan.source import Source


def outcome(path: Path, costs: str, time_limit: float) -> tuple[str, str]:
    """Its kind, and the details."""
    monitor = Monitor()
    monitor.time_limit = time_limit
    source = Source(problem=path, costs=costs, monitor=monitor)
    try:
        with log.silenced():
            task = read(source)
    except (InputError, UnsupportedError) as error:
        return "refused", str(error).splitlines()[0]
    except Stopped as stop:
        return stop.status, ""
    kind = task.cost_convention + " with gains" * (task.cost_shift > 0) + " with a note" * bool(source.notes)
    return kind, f"{task.action_count:,} actions, {task.variable_count:,} variables"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path("../shared/benchmarks"))
    parser.add_argument("--costs", default="auto")
    parser.add_argument("--time-limit", type=float, default=10, help="for each problem, in CPU seconds")
    parser.add_argument("--first", type=int, default=0, help="the number of the problem to start with")
    arguments = parser.parse_args()
    files = sorted(path for path in arguments.folder.rglob("*.*") if path.suffix in (".pddl", ".ppddl"))
    problems = [path for path in files if not holds_only_domain(path)]
    kinds = Counter[str]()
    for number, path in enumerate(problems[arguments.first :], arguments.first):
        start = time.process_time()
        kind, details = outcome(path, arguments.costs, arguments.time_limit)
        kinds[kind] += 1
        seconds = time.process_time() - start
        print(
            number,
            path.relative_to(arguments.folder),
            f"{seconds:.2f} s",
            kind,
            details,
            sep="\t",
            flush=True,
        )
    print(*(f"{count:5} {kind}" for kind, count in kinds.most_common()), sep="\n")


if __name__ == "__main__":
    main()
