"""When should a leased machine be serviced? Run this file to solve it and to draw maintenance.svg."""

from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

import ssplan

WEEKS = 30
BROKEN = 6
COLOURS = {"run": "#dddddd", "service": "#56b4e9", "replace": "#d55e00"}


class Machine(ssplan.Model):
    """The state is the wear, from 0 to BROKEN. Each action takes a week."""

    def initial_distribution(self):
        return dict.fromkeys(range(BROKEN + 1), 1 / (BROKEN + 1))

    def actions(self, wear):
        return ["run", "replace"] if wear == BROKEN else ["run", "service", "replace"]

    def outcomes(self, wear, action):
        if action == "replace":
            return {0: 1}
        if action == "service":
            return {max(wear - 2, 0): 1}
        if wear == BROKEN:
            return {BROKEN: 1}
        sudden_failure = 0.02 * wear
        return [(wear, 0.6 - sudden_failure), (wear + 1, 0.4), (BROKEN, sudden_failure)]

    def reward(self, wear, action):
        output = 0 if wear == BROKEN else 100 - 2 * wear**2
        return {"run": output, "service": -40, "replace": -250}[action]


def run_until_it_breaks(wear):
    return "replace" if wear == BROKEN else "run"


def main() -> None:
    result = ssplan.solve(Machine(), horizon=WEEKS)
    habit = ssplan.evaluate(run_until_it_breaks, Machine(), horizon=WEEKS)
    print(f"The best plan earns {result.value:.0f}; running until it breaks earns {habit.value:.0f}.")
    print("At wear 3:", result.policy[3, WEEKS], "at first, and", result.policy[3, 2], "near the end.")

    plan = [
        [list(COLOURS).index(result.policy[wear, weeks_left]) for weeks_left in range(1, WEEKS + 1)]
        for wear in range(BROKEN + 1)
    ]
    figure = Figure(figsize=(7, 2.6), layout="constrained")
    axes = figure.subplots()
    colours = ListedColormap(list(COLOURS.values()))
    extent = (0.5, WEEKS + 0.5, -0.5, BROKEN + 0.5)
    axes.imshow(plan, colours, aspect="auto", interpolation="none", origin="lower", extent=extent)
    axes.set(xlabel="weeks left", ylabel="wear (6 is broken)", xlim=(WEEKS + 0.5, 0.5))
    figure.legend(handles=[Patch(color=c, label=name) for name, c in COLOURS.items()], loc="outside right")
    figure.savefig("maintenance.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
