"""The fixed-penalty criterion (Mausam and Kolobov, 2012)."""

from ssplan.check import Solution
from ssplan.errors import PenaltyWarning
from ssplan.hooks import hookimpl
from ssplan.objective import Objective
from ssplan.plugin import Plugin
from ssplan.plugins.transforms._notes import note_unreachable_goal, reaches_goal
from ssplan.transform import Transform


class Penalty(Transform):
    needs_space = False

    def objective(self) -> Objective:
        return Objective(name="penalty", give_up_cost=self.run.settings.penalty)

    def solve(self) -> Solution:
        solution, settings = super().solve(), self.run.settings
        if note_unreachable_goal(solution) or solution.states is None or solution.actions is None:
            return solution
        reachable = reaches_goal(solution.space, solution.states[solution.actions < 0])
        if reachable is not False:
            note = (
                f"The policy gives up in states from which a goal {'can' if reachable else 'may'} still be "
                f"reached, so the penalty of {settings.penalty:g} caps their cost."
            )
            solution.notes.insert(0, f"{note} Try a larger --penalty.")
            if "penalty" not in settings.given:
                self.run.warnings.append(PenaltyWarning(f"{note} Give a penalty, or dead_ends='avoid'."))
        return solution


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    return [Plugin("transform", "penalty", Penalty, "A run may give up at any time, at the cost --penalty.")]
