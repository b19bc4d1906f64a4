"""The figures behind the tables, computed as in the paper's section on the presentation of results."""

import math
from collections.abc import Iterator
from typing import Final, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ssplan.plugins.commands.report._results import INSTANCE, Results

_TOLERANCE: Final = 1e-6
"""Relative. Bounds are checked, so this only has to cover rounding."""


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float
    """The ends of the mean's 95% interval, from Student's t; NaN for a single sample."""


def estimate(samples: "pd.Series[float]", least: float, most: float = math.inf) -> Estimate:
    """The interval is cut to the range in which the samples can lie."""
    count, mean = samples.count(), float(samples.mean())
    margin = stdtrit(count - 1, 0.975) * samples.std() / math.sqrt(count) if count > 1 else math.nan
    return Estimate(mean, *np.clip([mean - margin, mean + margin], least, most).tolist())


def ranks(results: Results, names: list[str]) -> pd.DataFrame:
    """Each configuration's rank by time, on each instance that all of them have been run on.

    Equal times share the mean of their ranks, and all runs without an answer tie for last.
    """
    runs = results.runs[results.runs["configuration"].isin(names)]
    timed = runs.assign(seconds=runs["seconds"].where(runs["covered"], math.inf))
    times = timed.pivot(index=INSTANCE, columns="configuration", values="seconds")
    return times.reindex(columns=names).dropna().rank(axis=1, method="average")


def bounds(results: Results) -> pd.DataFrame:
    """The runs, with the `floor` and `ceiling` that each gives the optimum, and the `gap` between those.

    The gap is a share of the bound that is farther from 0, so at most 1 for costs, and infinite without both.
    """
    runs = results.runs.reset_index(drop=True)
    endless = (runs["status"] == "unsolvable") | runs["infinite"].eq(True)
    floor = runs["lower_bound"].mask(endless, math.inf).fillna(-math.inf)
    ceiling = runs["upper_bound"].fillna(runs["value"].mask(runs["maximises"].eq(True))).fillna(math.inf)
    gap = ((ceiling - floor) / np.maximum(floor.abs(), ceiling.abs())).mask(floor >= ceiling, 0)
    return runs.assign(floor=floor, ceiling=ceiling, gap=gap.fillna(math.inf))


def at_limits(results: Results) -> pd.DataFrame:
    """The `bounds` of all runs on each instance on which some run ended at a limit."""
    runs = bounds(results)
    runs["stopped"] = runs["status"].isin(["time-limit", "memory-limit"])
    return runs[runs.groupby(INSTANCE)["stopped"].transform("any").astype(bool)]


def ranks_by_bounds(runs: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Solved runs tie for first. The others go by their gap, and then by how much they have proven."""
    runs = runs[runs["configuration"].isin(names)]
    proven = runs["ceiling"].where(runs["maximises"].eq(True), -runs["floor"]).fillna(math.inf)
    keys = pd.DataFrame({"gap": runs["gap"], "proven": proven}).mask(runs["covered"], -math.inf, axis=0)
    placed = runs.assign(place=keys.groupby(["gap", "proven"]).ngroup())
    places = placed.pivot(index=INSTANCE, columns="configuration", values="place")
    return places.reindex(columns=names).dropna().rank(axis=1, method="average")


def paired(results: Results, name: str, other: str) -> pd.DataFrame:
    """The instances that both were run on. The columns of `other` end in `_other`."""
    first, second = (results.runs[results.runs["configuration"] == each] for each in (name, other))
    return first.merge(second, on=INSTANCE, suffixes=("", "_other"))


def size_percentages(results: Results, name: str) -> pd.DataFrame:
    """The partial SSP as a percentage of the baseline's, on each instance that both solved."""
    both = paired(results, name, results.baselines[name])
    both = both[both["covered"] & both["covered_other"] & (both["actions_other"] > 0)]
    return both[["domain"]].assign(
        **{key: 100 * both[key] / both[f"{key}_other"] for key in ("states", "actions")}
    )


def contradictions(results: Results) -> Iterator[str]:
    """A sentence for each task on which one run's lower bound is above another run's upper bound."""
    runs = bounds(results)
    tasks = runs.groupby(["_task", "_objective"], sort=False)
    highest, lowest = runs.loc[tasks["floor"].idxmax()], runs.loc[tasks["ceiling"].idxmin()]
    floors, ceilings = highest["floor"].to_numpy(), lowest["ceiling"].to_numpy()
    for index in np.flatnonzero(floors > ceilings + _TOLERANCE * np.maximum(1, abs(ceilings))):
        high, low = highest.iloc[index], lowest.iloc[index]
        claim = (
            f"calls it {'unsolvable' if high['status'] == 'unsolvable' else 'infinite'}"
            if math.isinf(high["floor"])
            else f"has the lower bound {high['floor']:.10g}"
        )
        yield (
            f"{high['problem']}: {high['configuration']} (seed {high['seed']}) {claim}, but "
            f"{low['configuration']} (seed {low['seed']}) has the upper bound {low['ceiling']:.10g}"
        )
