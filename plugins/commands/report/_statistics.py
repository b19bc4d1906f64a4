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
    margin: float
    """Half the width of the mean's 95% interval, from Student's t; NaN for a single sample."""


def estimate(samples: "pd.Series[float]") -> Estimate:
    count = samples.count()
    margin = stdtrit(count - 1, 0.975) * samples.std() / math.sqrt(count) if count > 1 else math.nan
    return Estimate(float(samples.mean()), float(margin))


def ranks(results: Results, names: list[str]) -> pd.DataFrame:
    """Each configuration's rank by time, on each instance that all of them have been run on.

    Equal times share the mean of their ranks, and all runs without an answer tie for last.
    """
    runs = results.runs[results.runs["configuration"].isin(names)]
    timed = runs.assign(seconds=runs["seconds"].where(runs["covered"], math.inf))
    times = timed.pivot(index=INSTANCE, columns="configuration", values="seconds")
    return times.reindex(columns=names).dropna().rank(axis=1, method="average")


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
    """A sentence for each task on which one run's lower bound is above the cost of another run's policy."""
    runs = results.runs.reset_index(drop=True)
    runs = runs.assign(
        floor=runs["lower_bound"].where(runs["status"] != "unsolvable", math.inf).fillna(-math.inf),
        ceiling=runs["value"].fillna(math.inf),
    )
    tasks = runs.groupby(["_task", "_objective"], sort=False)
    highest, lowest = runs.loc[tasks["floor"].idxmax()], runs.loc[tasks["ceiling"].idxmin()]
    floors, ceilings = highest["floor"].to_numpy(), lowest["ceiling"].to_numpy()
    for index in np.flatnonzero(floors > ceilings + _TOLERANCE * np.maximum(1, abs(ceilings))):
        high, low = highest.iloc[index], lowest.iloc[index]
        claim = (
            "calls it unsolvable"
            if math.isinf(high["floor"])
            else f"has the lower bound {high['floor']:.10g}"
        )
        yield (
            f"{high['problem']}: {high['configuration']} (seed {high['seed']}) {claim}, but "
            f"{low['configuration']} (seed {low['seed']}) has a policy that costs {low['ceiling']:.10g}"
        )
