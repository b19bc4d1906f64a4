"""Draws the drone's route when it meets no gust, and when it meets two."""

from pathlib import Path

import matplotlib.pyplot as plt

import ssplan

HERE = Path(__file__).parent
MOVES = {"(fly north)": (0, 1), "(fly east)": (1, 0), "(fly south)": (0, -1), "(fly west)": (-1, 0)}


def route(policy: ssplan.Policy, gusts: int) -> list[tuple[int, int]]:
    x, y, battery, clock = 0, 0, 199, 0
    cells = [(x, y)]
    while (x, y) != (10, 19):
        action = policy[[f"(= (x) {x})", f"(= (y) {y})", f"(= (battery) {battery})", f"(= (clock) {clock})"]]
        if action == "(charge)":
            battery, clock = 199, clock + 4
        elif gusts and 8 <= y < 12:
            gusts, battery, clock = gusts - 1, battery - 11, clock + 1
        else:
            dx, dy = MOVES[str(action)]
            x, y, battery, clock = x + dx, y + dy, battery - 6, clock + 1
            cells.append((x, y))
    return cells


if __name__ == "__main__":
    policy = ssplan.solve(HERE / "problem.pddl").policy
    assert policy is not None
    figure, axes = plt.subplots(figsize=(4, 4), layout="constrained")
    axes.axhspan(7.5, 11.5, color="0.9", label="storm")
    for gusts, style in ((0, "-"), (2, "--")):
        axes.plot(*zip(*route(policy, gusts), strict=True), style, label=f"{gusts} gusts")
    axes.plot(11, 14, "ks", label="pad")
    axes.plot(10, 19, "k*", label="goal")
    axes.set(xlim=(-0.5, 19.5), ylim=(-0.5, 19.5), xticks=range(0, 20, 5), yticks=range(0, 20, 5))
    axes.legend(loc="lower right")
    figure.savefig(HERE / "drone.svg", metadata={"Date": None})
