"""The fixed-penalty criterion (Mausam and Kolobov, 2012)."""

from ssplan.check import Solution
from ssplan.errors import SsplanError, Stopped
from ssplan.hooks import hookimpl
from ssplan.objective import Objective
from ssplan.plugin import Plugin
from ssplan.plugins.transforms._hope import may_reach_goal
from ssplan.transform import Transform


class Penalty(Transform):
    def objective(self) -> Objective:
        return Objective(name="penalty", give_up_cost=self.run.settings.penalty)

    def solve(self) -> Solution:
        solution = super().solve()
        if solution.states is None or solution.actions is None:
            return solution
        try:
            hope = may_reach_goal(solution.space, solution.states[solution.actions < 0])
        except (Stopped, SsplanError):
            hope = None  # the answer stands without this advice
        if hope is not False:
            solution.notes.append(
                f"The policy gives up in states from which a goal {'can' if hope else 'may'} still be "
                f"reached, so the penalty of {self.run.settings.penalty:g} caps their cost. Try a larger "
                "--penalty."
            )
        return solution


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    return [Plugin("transform", "penalty", Penalty, "A run may give up at any time, at the cost --penalty.")]
