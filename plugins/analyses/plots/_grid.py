"""A policy's values and actions on a grid."""

from collections.abc import Callable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from ssplan.errors import UsageError
from ssplan.policy import Policy
from ssplan.policy.analysis import View

_MOST_CELLS = 4_000_000
_MOST_ARROWS = 2_500
_MOST_TEXTS = 200

_Cell = tuple[int, int]
_Position = Callable[[Any], Any]


class _Shown(NamedTuple):
    state: int
    label: Any


def plot_grid(axes: Any, policy: Policy, shape: Any, position: _Position | None, left: int | None) -> None:
    """An arrow points to where an action is likeliest to lead. A cell shows the first of its states."""
    view, place = policy.views()[-1], _placing(position, shape)
    left = None if policy.countdown is None else policy.countdown.start if left is None else left
    cells: dict[_Cell, _Shown] = {}
    for state in dict.fromkeys(policy.states.tolist()):
        label = view.label(state)
        if (
            (cell := place(label)) is not None
            and cell not in cells
            and policy.status(label, left) != "unknown"
        ):
            cells[cell] = _Shown(state, label)
    if not cells:
        raise UsageError("no state has a place on the grid; give a shape, or a position for each state")
    ways = {
        cell: _ways(view, place, shown.state, left)
        for cell, shown in cells.items()
        if len(cells) <= _MOST_ARROWS
    }
    goals = {cell for _, reached in ways.values() for cell in reached} - cells.keys()
    corners = np.array([*cells, *goals, *([(0, 0), np.subtract(shape, 1)] if shape is not None else [])])
    (top, first), (rows, columns) = corners.min(axis=0), np.ptp(corners, axis=0) + 1
    if int(rows) * int(columns) > _MOST_CELLS:
        raise UsageError(f"a grid of {rows:,} by {columns:,} cells is too large to plot")
    values = np.full((rows, columns), np.nan)
    for (row, column), shown in cells.items():
        values[row - top, column - first] = policy.value(shown.label, left)
    extent = (first - 0.5, first + columns - 0.5, top + rows - 0.5, top - 0.5)
    colours = "YlGn" if policy.payoff.maximises else "YlOrRd"
    image = axes.imshow(values, extent=extent, cmap=colours, alpha=0.7)
    axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.04, 1)), label="value")
    size = min(10, 80 / max(rows, columns))

    def write(cell: _Cell, drop: float, text: str, scale: float = 1.0) -> None:
        axes.text(
            cell[1], cell[0] + drop, text, ha="center", va="center", size=scale * size, parse_math=False
        )

    for cell in goals:
        write(cell, 0, "goal")
    for cell, (moves, _) in ways.items():
        for name, chance, target in moves:
            if target is not None:
                _arrow(axes, cell, target, chance, size)
            if rows * columns <= _MOST_TEXTS and chance == max(move[1] for move in moves):
                write(cell, -0.33 if target else 0, name[:14], 0.8)
        if rows * columns <= _MOST_TEXTS:
            write(cell, 0.35, f"{values[cell[0] - top, cell[1] - first]:.3g}", 0.9)
    axes.set(xlabel="column", ylabel="row")
    axes.locator_params(integer=True)


def _placing(position: _Position | None, shape: Any) -> Callable[[Any], _Cell | None]:
    def place(label: Any) -> _Cell | None:
        cell = label if position is None else position(label)
        if position is None and shape is not None and isinstance(label, Integral):
            return divmod(int(label), shape[1]) if 0 <= int(label) < shape[0] * shape[1] else None
        if isinstance(cell, tuple | list) and len(cell) == 2 and all(isinstance(at, Integral) for at in cell):
            return int(cell[0]), int(cell[1])
        if position is not None and cell is not None:
            raise UsageError(f"a position is a pair of whole numbers, or None, unlike {cell!r:.80}")
        return None

    return place


def _ways(
    view: View, place: Callable[[Any], _Cell | None], state: int, left: int | None
) -> tuple[list[tuple[str, float, _Cell | None]], set[_Cell]]:
    """Each action's name, chance and the cell that it heads for, and the cells of the goals met."""
    ssp, here = view.ssp, place(view.label(state))
    outcomes = {action: listed for action, _, listed in ssp.transitions(state)}
    moves, goals = [], set()
    for action, chance in view.rule(state, left)[1].items():
        chances: dict[_Cell, float] = {}
        for successor, probability in outcomes.get(action, ()):
            if (cell := place(view.label(successor))) is not None:
                chances[cell] = chances.get(cell, 0.0) + probability
                goals |= {cell} if ssp.is_goal(successor) else set()
        moves.append(
            ("give up" if action < 0 else str(ssp.action_label(action)), chance, _heading(here, chances))
        )
    return moves, goals


def _heading(here: _Cell | None, chances: dict[_Cell, float]) -> _Cell | None:
    """The likeliest other cell; of several, the one that lies most in their common direction."""
    others = {cell: chance for cell, chance in chances.items() if cell != here}
    if not others or here is None:
        return None
    drift = sum(chance * np.subtract(cell, here) for cell, chance in others.items())
    return max(others, key=lambda cell: (round(others[cell], 9), float(np.subtract(cell, here) @ drift)))


def _arrow(axes: Any, cell: _Cell, target: _Cell, chance: float, size: float) -> None:
    way = np.subtract(target, cell)[::-1]
    half, centre = 0.24 * way / np.hypot(*way), np.array(cell[::-1])
    style = {"arrowstyle": "-|>", "color": "black", "alpha": 0.3 + 0.7 * chance, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", centre + half, centre - half, arrowprops=style | {"mutation_scale": 1.5 * size})
