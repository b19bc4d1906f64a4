"""The report's plots."""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Final

import attrs
import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, MaxNLocator, NullLocator

from ssplan.plugins.commands.report import _statistics
from ssplan.plugins.commands.report._results import Results

_BUDGETS: Final = {"seconds": "CPU seconds", "q_values": "Q-values", "heuristic_calls": "heuristic calls"}
_FLOORS: Final = {"seconds": 1e-3, "q_values": 1, "heuristic_calls": 1}
"""Where a logarithmic axis puts zero."""
_COLOURS: Final = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222")
_DASHES: Final = ("-", "--", ":", "-.")
_MOST_PANELS: Final = 24
_MOST_VECTOR_POINTS: Final = 2000
_STYLE: Final[dict[Any, Any]] = {
    # Names are text, even between dollar signs.
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "ssplan",
    "pdf.fonttype": 42,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
}


@attrs.frozen
class Plot:
    name: str
    caption: str
    svg: bytes
    pdf: bytes


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def cumulative(results: Results) -> Iterator[Plot]:
    if results.covered.empty:
        return
    by_name = dict(list(results.covered.groupby("configuration")))
    for measure, label in _BUDGETS.items():
        figure = Figure(figsize=(6.4, 3.6))
        axes = figure.subplots()
        end = max(results.covered[measure].max(), _FLOORS[measure]) * 1.2
        for name, runs in by_name.items():
            spent = np.sort(runs[measure].dropna().clip(lower=_FLOORS[measure]).to_numpy())
            if len(spent):
                solved = [0, *range(1, len(spent) + 1), len(spent)]
                axes.step([spent[0], *spent, end], solved, where="post", **_line(results, str(name)))
        axes.set(xscale="log", xlabel=label, ylabel="instances solved", ylim=(0, None))
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        _label_powers(axes.xaxis, axes.get_xlim())
        _legend(figure, results, results.names)
        caption = f"Instances solved within a budget of {label}."
        yield _rendered(figure, f"cumulative-{measure.replace('_', '-')}", caption)


def densities(results: Results) -> Iterator[Plot]:
    measured = results.covered.dropna(subset=["density", "_curve"])
    for number, (family, names) in enumerate(results.families.items(), 1):
        runs = measured[measured["configuration"].isin(names)]
        domains = [(str(domain), part) for domain, part in runs.groupby("domain", sort=False)]
        if not domains:
            continue
        suffix, scope = (f"-{number}", f" With {family}.") if family else ("", "")
        if len(domains) > _MOST_PANELS:
            scope += f" Only the first {_MOST_PANELS} domains are drawn."
        for kind, draw, caption in _DENSITY_PLOTS:
            figure, panels = _panels(min(len(domains), _MOST_PANELS))
            for axes, (domain, part) in zip(panels, domains, strict=False):
                draw(axes, results, names, domain, part)
            _legend(figure, results, names)
            yield _rendered(figure, f"density-{kind}{suffix}", caption + scope)


def _draw_curves(axes: Axes, results: Results, names: list[str], domain: str, runs: pd.DataFrame) -> None:
    sizes = runs.groupby("problem").agg(solvers=("configuration", "nunique"), states=("states", "mean"))
    problem = sizes.sort_values(["solvers", "states"]).index[-1]
    for name, seeds in runs[runs["problem"] == problem].groupby("configuration"):
        curve = np.mean(seeds["_curve"].tolist(), axis=0)
        axes.plot(np.linspace(0, 1, len(curve)), curve, **_line(results, str(name)))
    title = f"{_short(domain, 20)}\n{_short(problem.rpartition('/')[2], 20)}"
    axes.set(title=title, xlim=(0, 1), xticks=[0, 0.5, 1], xlabel="share of states")


def _draw_areas(axes: Axes, results: Results, names: list[str], domain: str, runs: pd.DataFrame) -> None:
    areas = runs.groupby(["configuration", "problem"])["density"].mean()
    present = [name for name in names if name in areas.index]
    drawn = axes.boxplot(
        [areas[name].to_numpy() for name in present],
        positions=[names.index(name) for name in present],
        widths=0.6,
        patch_artist=True,
        manage_ticks=False,
        flierprops={"markersize": 2},
    )
    for name, box, median in zip(present, drawn["boxes"], drawn["medians"], strict=True):
        colour = _line(results, name)["color"]
        box.set(facecolor=colour + "44", edgecolor=colour)
        median.set(color=colour, linewidth=2)
    axes.set(title=_short(domain, 20), xticks=[], xlim=(-0.6, len(names) - 0.4))


_DENSITY_PLOTS: Final = (
    (
        "curves",
        _draw_curves,
        "A state's density is the share of its actions in the final partial SSP. A point (x, y) says that a "
        "share x of the expanded states has a density of at most y. Each domain shows the largest problem "
        "that most configurations solved, averaged over seeds.",
    ),
    ("areas", _draw_areas, "The area under the density curve, over each domain's solved problems."),
)


def scatters(results: Results, pairs: Sequence[tuple[str, str]]) -> Iterator[Plot]:
    for number, (name, other) in enumerate(pairs, 1):
        if (both := _statistics.paired(results, name, other)).empty:
            continue
        figure = Figure(figsize=(10, 3.1))
        figure.subplots_adjust(wspace=0.35)
        for axes, measure in zip(figure.subplots(1, len(_BUDGETS)), _BUDGETS, strict=True):
            _draw_scatter(axes, both, measure)
            axes.set(title=_BUDGETS[measure], xlabel=_short(other, 36), ylabel=_short(name, 36))
        caption = (
            f"{name} against {other}, one point for each instance; below the diagonal, the first needs less. "
            "A cross on a dotted line is an instance that one of them did not solve."
        )
        yield _rendered(figure, f"scatter-{number}", caption)


def _draw_scatter(axes: Axes, both: pd.DataFrame, measure: str) -> None:
    floor = _FLOORS[measure]
    x, y = (both[measure + end].where(both["covered" + end]).clip(lower=floor) for end in ("_other", ""))
    known = pd.concat([x, y]).dropna()
    low, unsolved = (known.min() / 2, known.max() * 3) if len(known) else (floor, floor * 10)
    solved = x.notna() & y.notna()
    dense = len(both) > _MOST_VECTOR_POINTS
    axes.plot([low, unsolved], [low, unsolved], color="#888888", linewidth=0.8)
    axes.plot([low, unsolved, unsolved], [unsolved, unsolved, low], ":", color="#888888", linewidth=0.8)
    axes.plot(x[solved], y[solved], "o", color=_COLOURS[0], markersize=3.5, alpha=0.6, rasterized=dense)
    failed = (x[~solved].fillna(unsolved), y[~solved].fillna(unsolved))
    axes.plot(*failed, "x", color=_COLOURS[1], markersize=4.5, rasterized=dense)
    limits = (low, unsolved * 1.5)
    axes.set(xscale="log", yscale="log", xlim=limits, ylim=limits)
    for axis in (axes.xaxis, axes.yaxis):
        _label_powers(axis, limits)


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    columns = min(count, 4)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(2.5 * columns, 2.3 * rows))
    figure.subplots_adjust(hspace=0.75, bottom=0.05, top=0.95)
    panels = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for index, axes in enumerate(panels):
        axes.set(ylim=(-0.03, 1.03), yticks=[0, 0.5, 1], ylabel="" if index % columns else "density")
        axes.tick_params(labelleft=index % columns == 0)
    return figure, panels


def _line(results: Results, name: str) -> dict[str, Any]:
    """Colours tell algorithms apart and dashes heuristics, alike in every plot."""
    family, names = next((i, names) for i, names in enumerate(results.families.values()) if name in names)
    round_, colour = divmod(names.index(name), len(_COLOURS))
    return {"color": _COLOURS[colour], "linestyle": _DASHES[(family + round_) % len(_DASHES)]}


def _legend(figure: Figure, results: Results, names: list[str]) -> None:
    handles = [Line2D([], [], **_line(results, name)) for name in names]
    labels = [_short(name, 60) for name in names]
    columns = math.ceil(len(names) / 25)
    figure.legend(handles, labels, loc="center left", bbox_to_anchor=(0.92, 0.5), ncols=columns)


def _label_powers(axis: Any, limits: tuple[float, float]) -> None:
    """Matplotlib's own labels for a logarithmic axis are mathematical text, which is turned off."""
    large = EngFormatter(sep="")
    formatter = FuncFormatter(lambda value, _: large(value) if value >= 1000 else f"{value:g}")
    axis.set_major_formatter(formatter)
    if limits[1] / limits[0] < 100:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_minor_locator(NullLocator())


def _short(name: str, most: int) -> str:
    """Without control characters, which SVG cannot hold."""
    text = "".join(letter if letter.isprintable() else " " for letter in name)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2) :]}"


def _rendered(figure: Figure, name: str, caption: str) -> Plot:
    svg, pdf = io.BytesIO(), io.BytesIO()
    box = figure.get_tightbbox().padded(0.1)
    figure.savefig(svg, format="svg", bbox_inches=box, dpi=150, metadata={"Date": None, "Creator": None})
    figure.savefig(pdf, format="pdf", bbox_inches=box, dpi=300, metadata={"CreationDate": None})
    return Plot(name, caption, svg.getvalue(), pdf.getvalue())
