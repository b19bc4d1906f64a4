"""Holds ssplan to the exact results of the Quantitative Verification Benchmark Set, in each language.

A row is right if its value is within 1e-6 of the reference, relative, and the reference lies between the
bounds. At a limit, only the bounds are judged. Rows that --out already has are not run again.
"""

import argparse
import csv
import math
import sys
import time
from collections import Counter
from pathlib import Path

import ssplan

PRECISION = 1e-6
PRINTED = 1e-15  # what a reference may have lost on its way into a double
COLUMNS = ["file", "constants", "property", "states", "verdict", "seconds", "detail"]


def verdict_of(result: ssplan.Result, reference: str) -> tuple[str, str]:
    keys = result.to_json()
    lower, upper, value = result.lower_bound, result.upper_bound, result.value
    detail = f"{value} in [{lower}, {upper}]"
    if reference in ("true", "false"):
        if keys.get("holds") is None:
            return "undecided" if result.status == "solved" else result.status, detail
        return "right" if keys["holds"] == (reference == "true") else "WRONG", detail
    exact = float(reference)
    lower, upper = lower or 0.0, math.inf if upper is None else upper
    if lower > exact * (1 + PRINTED) or upper < exact * (1 - PRINTED):
        return "WRONG", f"{detail}, not {reference}"
    if result.status != "solved":
        return result.status, detail
    found = math.inf if keys.get("infinite") else value
    is_right = found is not None and math.isclose(found, exact, rel_tol=PRECISION)
    return ("right", detail) if is_right else ("WRONG", f"{detail}, not {reference}")


def judge(files: list[Path], row: dict[str, str], options: argparse.Namespace) -> tuple[str, str]:
    limits = {"time_limit": options.time_limit, "memory_limit": options.memory_limit}
    try:
        result = ssplan.solve(*files, property=row["property"], constants=row["constants"] or None, **limits)
    except ssplan.SsplanError as error:
        return "refused", str(error).splitlines()[0]
    return verdict_of(result, row["reference"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of instances.csv")
    parser.add_argument("--out", type=Path, required=True, help="a CSV file to add the verdicts to")
    parser.add_argument("--min-states", type=float, default=0)
    parser.add_argument("--max-states", type=float, default=1e7)
    parser.add_argument("--only", default="", help="families, joined by commas")
    parser.add_argument("--languages", default="jani,prism")
    parser.add_argument("--time-limit", default="120s")
    parser.add_argument("--memory-limit", default="6G")
    options = parser.parse_args()
    with (options.folder / "instances.csv").open(newline="") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: float(row["states"] or "inf"))
    with options.out.open("a+", newline="") as file:
        file.seek(0)
        done = {tuple(line[:3]): line[4] for line in csv.reader(file)}
        writer, counts = csv.writer(file), Counter[str]()
        if not done:
            writer.writerow(COLUMNS)
        for row in rows:
            is_wanted = options.min_states <= float(row["states"] or "inf") <= options.max_states
            if not is_wanted or (options.only and row["family"] not in options.only.split(",")):
                continue
            languages = {"jani": [row["jani_file"]], "prism": [row["prism_file"], row["props_file"]]}
            for names in [languages[name] for name in options.languages.split(",") if languages[name][0]]:
                key, start = (names[0], row["constants"], row["property"]), time.process_time()
                if key not in done:
                    done[key], detail = judge([options.folder / name for name in names], row, options)
                    line = [*key, row["states"], done[key], f"{time.process_time() - start:.2f}", detail]
                    writer.writerow(line)
                    file.flush()
                    if done[key] != "right":
                        print(*line, flush=True)
                counts[done[key]] += 1
    print(", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
    return 1 if counts["WRONG"] else 0


if __name__ == "__main__":
    sys.exit(main())
