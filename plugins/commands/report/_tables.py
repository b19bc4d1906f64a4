"""The report's tables, as text that the page and the LaTeX files both show."""

import math
from collections import Counter
from collections.abc import Iterator

import attrs

from ssplan.plugins.commands.experiment._store import FAILURES
from ssplan.plugins.commands.report import _statistics
from ssplan.plugins.commands.report._results import Results


@attrs.frozen
class Table:
    name: str
    """Its file's name, which holds nothing from the user."""
    caption: str
    header: list[str]
    rows: list[list[str]]
    labels: int = 1
    """The number of leading columns that hold text, not figures."""
    best: frozenset[tuple[int, int]] = frozenset()
    """The row and column of each cell that is set in bold."""
    turned: bool = False
    """Whether the figures' headings run upwards, so that many of them fit."""


def statuses(results: Results) -> Table:
    counts = Counter((row["configuration"], row["status"]) for row in results.rows)
    kinds = [status for status, _ in Counter(row["status"] for row in results.rows).most_common()]
    rows = []
    for name in results.names:
        found = [counts[name, status] for status in kinds]
        waiting = sum(results.planned[name, domain] for domain in results.domains) - sum(found)
        rows.append([name, *map(str, found), str(waiting)])
    return Table("statuses", "Runs by status.", ["configuration", *kinds, "not run yet"], rows)


def coverage(results: Results) -> Table:
    solved = Counter(zip(results.covered["configuration"], results.covered["domain"], strict=True))
    domains = results.domains
    names = [name for family in results.families.values() for name in family]
    counts = [[results.planned[names[0], domain] for domain in domains]]
    counts += [[solved[name, domain] for domain in domains] for name in names]
    counts = [[*row, sum(row)] for row in counts]
    most = [max(column) for column in zip(*counts[1:], strict=True)]
    best = {
        (r, c + 1)
        for r, row in enumerate(counts)
        for c, count in enumerate(row)
        if r and 0 < count == most[c]
    }
    rows = [[name, *map(str, row)] for name, row in zip(["instances", *names], counts, strict=True)]
    caption = "Instances solved within the limits, by domain. The highest coverage is in bold."
    header = ["configuration", *domains, "total"]
    return Table("coverage", caption, header, rows, best=frozenset(best), turned=len(domains) > 5)


def ranks(results: Results) -> Iterator[Table]:
    families = results.families | {"": results.names}
    for number, (family, names) in enumerate(families.items(), 1):
        if len(names) < 2 or (ranked := _statistics.ranks(results, names)).empty:
            continue
        means = sorted(
            ((_statistics.estimate(ranked[name]), name) for name in names), key=lambda x: x[0].mean
        )
        caption = (
            f"Rank by CPU time {f'with {family}' if family else 'of all configurations'}: the mean and its "
            f"95% interval over {len(ranked)} instances. Unsolved runs tie for last."
        )
        rows = [[name, _interval(mean, 2)] for mean, name in means]
        yield Table(f"ranks-{number}" if family else "ranks", caption, ["configuration", "mean rank"], rows)


def sizes(results: Results) -> Table:
    rows = []
    for name, baseline in results.baselines.items():
        if name == baseline or (shares := _statistics.size_percentages(results, name)).empty:
            continue
        overall = [("all domains", shares)] if len(results.domains) > 1 else []
        for domain, part in [*shares.groupby("domain", sort=False), *overall]:
            figures = [_interval(_statistics.estimate(part[key]), 1) for key in ("states", "actions")]
            rows.append([str(domain), name, baseline, str(len(part)), *figures])
    order = {domain: index for index, domain in enumerate(results.domains)}
    rows.sort(key=lambda row: order.get(row[0], -1))
    caption = (
        "The final partial SSP as a percentage of the baseline's: the mean and its 95% interval over the "
        "instances that both solved."
    )
    header = ["domain", "configuration", "baseline", "instances", "states %", "actions %"]
    return Table("sizes", caption, header, rows, labels=3)


def problems(results: Results) -> Iterator[Table]:
    """One table for each domain."""
    keys = ["domain", "problem", "configuration"]
    measures = ["value", "seconds", "q_values", "heuristic_calls", "states", "actions"]
    tried = results.runs.groupby(keys, sort=False)["covered"].agg(["sum", "size"])
    means = results.covered.groupby(keys, sort=False)[measures].mean().reindex(tried.index)
    rows: dict[str, list[list[str]]] = {domain: [] for domain in results.domains}
    for (domain, *labels), (solved, count), figures in zip(
        tried.index, tried.to_numpy(), means.to_numpy(), strict=True
    ):
        formats = zip(figures, [".8g", ",.3f", *[",.0f"] * 4], strict=True)
        cells = ["–" if math.isnan(figure) else format(figure, style) for figure, style in formats]
        rows[domain].append([*labels, f"{solved}/{count}", *cells])
    header = ["problem", "configuration", "solved", "value", "seconds", "Q-values", "heuristic calls"]
    for number, (domain, found) in enumerate(rows.items(), 1):
        if found:
            caption = f"{domain}: means over the seeds that were solved."
            yield Table(f"problems-{number}", caption, [*header, "states", "actions"], found, labels=2)


def failures(results: Results) -> Table:
    counts = Counter(
        (row["problem"], row["configuration"], row["status"], f"{row['message']}\n{row['_output']}".strip())
        for row in results.rows
        if row["status"] in FAILURES
    )
    rows = [[*failure, str(count)] for failure, count in counts.items()]
    return Table(
        "failures", "Failed runs.", ["problem", "configuration", "status", "cause", "runs"], rows, labels=4
    )


def _interval(estimate: _statistics.Estimate, digits: int) -> str:
    margin = "" if math.isnan(estimate.margin) else f" ± {estimate.margin:.{digits}f}"
    return f"{estimate.mean:.{digits}f}{margin}"
