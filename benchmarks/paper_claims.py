"""Prints the figures to set beside the paper's claims, from the reports of the three comparisons.

    python benchmarks/paper_claims.py OUT --authors results.csv --index index.csv

OUT holds the folders `state-of-the-art`, `expansions` and `elimination`; a missing one is skipped.
A ratio is taken on each instance that both configurations solved, with one heuristic.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

INSTANCE = ["domain", "problem", "seed"]
AUTHORS_NAMES = {
    "cg-ilao-tied": "tied",
    "cg-ilao-single": "single",
    "cg-ilao-all": "all",
    "ilao": "ilao",
    "lrtdp": "lrtdp",
}
COUNTED = {
    "seconds": "CPU time",
    "solving_seconds": "search time",
    "q_values": "Q-values",
    "actions": "actions",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("--heuristic", default="roc")
    parser.add_argument("--authors", type=Path, help="the authors' means for each problem")
    parser.add_argument("--index", type=Path, help="gives the paper_name of each problem_file")
    arguments = parser.parse_args()
    if bool(arguments.authors) != bool(arguments.index):
        parser.error("--authors and --index go together")
    reports = {name: arguments.out / name / "results.csv" for name in COMPARISONS}
    if not any(path.is_file() for path in reports.values()):
        parser.error(f"found none of {', '.join(map(str, reports.values()))}; `ssplan report` writes them")
    for name, path in reports.items():
        if not path.is_file():
            continue
        runs = read_runs(path, arguments.heuristic)
        show(f"{name}: coverage and mean rank by CPU time", standings(runs))
        solved = runs[runs["status"] == "solved"]
        show(f"{name}: ratios", ratio_table(solved, COMPARISONS[name]))
        if name == "state-of-the-art":
            show("Actions as a percentage of those of `all`, mean", action_shares(solved))
        if name == "state-of-the-art" and arguments.authors:
            compare_with_authors(
                solved, read_authors(arguments.authors, arguments.index, arguments.heuristic)
            )


COMPARISONS = {
    "state-of-the-art": [("ilao", "tied"), ("lrtdp", "tied"), ("all", "tied"), ("single", "tied")],
    "expansions": [(name, "tied") for name in ("single", "trial", "ff-ao", "ff-mlo")],
    "elimination": [(f"{name}-eliminate", name) for name in ("tied", "single", "all")]
    + [("all-eliminate", "tied"), ("ftvi", "tied")],
}


def read_runs(path: Path, heuristic: str) -> pd.DataFrame:
    runs = pd.read_csv(path)
    runs = runs[runs["heuristic"].str.partition(":")[0] == heuristic]
    return runs.assign(
        configuration=runs["configuration"].str.partition(" ")[0],
        solving_seconds=runs["search_seconds"] + runs["heuristic_seconds"],
    )


def read_authors(results: Path, index: Path, heuristic: str) -> pd.DataFrame:
    files = pd.read_csv(index).dropna(subset="paper_name").set_index("paper_name")["problem_file"]
    means = pd.read_csv(results)
    means = means[(means["heuristic"] == heuristic) & (means["solved_of_5"] > 0)]
    return means.assign(
        problem=means["problem"].map(files), configuration=means["algorithm"].map(AUTHORS_NAMES)
    )


def standings(runs: pd.DataFrame) -> pd.DataFrame:
    timed = runs.assign(seconds=runs["seconds"].where(runs["status"] == "solved", np.inf))
    times = timed.pivot(index=INSTANCE, columns="configuration", values="seconds").dropna()
    table = {"solved": (times < np.inf).sum(), "of": len(times), "mean rank": times.rank(axis=1).mean()}
    return pd.DataFrame(table).sort_values("mean rank")


def ratios(solved: pd.DataFrame, over: str, under: str, measure: str) -> "pd.Series[float]":
    figures = solved.pivot(index=INSTANCE, columns="configuration", values=measure).reindex(
        columns=[over, under]
    )
    figures = figures[(figures > 0).all(axis=1)]
    return figures[over] / figures[under]


def geometric_mean(values: "pd.Series[float]") -> float:
    return float(np.exp(np.log(values).mean()))


def ratio_table(solved: pd.DataFrame, pairs: list[tuple[str, str]]) -> pd.DataFrame:
    rows = {}
    for over, under in pairs:
        row = {"instances": str(len(ratios(solved, over, under, "seconds")))}
        for measure, label in COUNTED.items():
            if measure in solved:
                found = ratios(solved, over, under, measure)
                row[label] = f"{found.mean():.2f} ({geometric_mean(found):.2f})" if len(found) else "-"
        rows[f"{over} / {under}"] = row
    return pd.DataFrame(rows).T.rename_axis("mean (geometric mean)")


def action_shares(solved: pd.DataFrame) -> pd.DataFrame:
    shares = pd.DataFrame(
        {name: 100 * ratios(solved, name, "all", "actions") for name in ("tied", "single", "ilao")}
    )
    table = shares.groupby("domain").mean()
    table.loc["all instances"] = shares.mean()
    table.loc["all instances, median"] = shares.median()
    table.loc["all instances, least"] = shares.min()
    return table


def compare_with_authors(solved: pd.DataFrame, authors: pd.DataFrame) -> None:
    ours = (
        solved.groupby(["domain", "problem", "configuration"])[["actions", "q_values"]].mean().reset_index()
    )
    both = ours.merge(authors, on=["problem", "configuration"], suffixes=("_ours", ""))
    title = "The authors' own ratios, on the problems that we solved with both"
    show(title, ratio_table(both.assign(seed=0), COMPARISONS["state-of-the-art"]))
    for measure in ("actions", "q_values"):
        counted = both[(both[measure] > 0) & (both[f"{measure}_ours"] > 0)]
        ratio = counted[f"{measure}_ours"] / counted[measure]
        table = ratio.groupby([counted["domain"], counted["configuration"]]).agg(geometric_mean).unstack()
        show(f"Our {COUNTED[measure]} over the authors', geometric mean", table)


def show(title: str, table: pd.DataFrame) -> None:
    """As a Markdown table."""
    print(f"### {title}\n\n| {' | '.join([str(table.index.name or ''), *table.columns])} |")
    print("|---" * (len(table.columns) + 1) + "|")
    for row in table.itertuples():
        cells = ("-" if pd.isna(x) else f"{x:.2f}" if isinstance(x, float) else str(x) for x in row)
        print(f"| {' | '.join(cells)} |")
    print()


if __name__ == "__main__":
    main()
