"""The closing bounds of a result, and the totals of a simulation."""

from typing import Any

import numpy as np

from ssplan.result import Result
from ssplan.simulation import Simulation

_BINS = 40


def plot_bounds(axes: Any, result: Result) -> None:
    points = [(each.seconds, each.lower_bound, each.upper_bound) for each in result.history]
    if not points and result.lower_bound is not None and result.upper_bound is not None:
        first = result.initial_heuristic
        points = [(0.0, None, first) if result.maximises else (0.0, first, None)]
    end = max([result.statistics.get("seconds", {}).get("total", 0.0), *(point[0] for point in points)])
    table = np.array([*points, (end, result.lower_bound, result.upper_bound)], float)
    seconds, lower, upper = np.where(np.isfinite(table), table, np.nan).T
    names = ("best policy", "upper bound") if result.maximises else ("lower bound", "best policy")
    for bound, name in zip((lower, upper), names, strict=True):
        axes.step(seconds, bound, where="post", marker=".", label=name)
    axes.fill_between(seconds, lower, upper, step="post", color="0.9")
    # A first policy may cost the whole penalty, which would flatten the rest.
    known = np.concatenate([lower, upper])
    if len(positive := known[known > 0]) and not (known < 0).any() and positive.max() > 50 * positive.min():
        axes.set_yscale("symlog", linthresh=positive.min())
    else:
        axes.ticklabel_format(axis="y", useOffset=False)
    axes.set(xlabel="CPU seconds", ylabel="value", xlim=(0, None))
    axes.legend()


def plot_totals(axes: Any, simulation: Simulation) -> None:
    finite = simulation.costs[np.isfinite(simulation.costs)]
    bins: Any = _BINS
    if len(finite) and (finite == finite.round()).all() and np.abs(finite).max() < 2**50:
        # Each bar takes equally many whole numbers.
        width = np.ceil((np.ptp(finite) + 1) / _BINS)
        bins = np.arange(finite.min() - 0.5, finite.max() + width, width)
    elif len(finite) and np.ptp(finite) <= 1e-9 * np.abs(finite).max():
        bins = finite[0] + np.array([-0.5, 0.5]) * max(1, abs(finite[0]) / 100)
    axes.hist(finite, bins, color="C0")
    for figure, name, style in ((simulation.mean, "mean", "-"), (simulation.cvar(), "worst 5%", "--")):
        if np.isfinite(figure):
            axes.axvline(figure, color="C1", linestyle=style, label=f"{name}: {figure:.4g}")
    endless = len(simulation.costs) - len(finite)
    axes.set(
        xlabel=f"{simulation.measure} of a run" + f" ({endless:,} are infinite)" * bool(endless),
        ylabel="runs",
    )
    if axes.get_legend_handles_labels()[0]:
        axes.legend()
