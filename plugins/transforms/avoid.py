"""The criterion under which a run may never give up."""

from ssplan.check import Solution
from ssplan.hooks import hookimpl
from ssplan.objective import Objective
from ssplan.plugin import Plugin
from ssplan.plugins.transforms._notes import note_unreachable_goal
from ssplan.plugins.transforms._total import ExpectedTotal
from ssplan.run import Run


class Avoid(ExpectedTotal):
    def objective(self) -> Objective:
        return Objective(name="avoid")

    def solve(self) -> Solution:
        solution = super().solve()
        if self.run.settings.horizon is None:
            note_unreachable_goal(solution)
        return solution


def sure_solution(run: Run) -> Solution | None:
    """The cheapest policy that is sure to reach a goal, if there is one and the run's settings can find it.

    Other criteria try this first. Costs give a search the direction that probabilities alone do not.
    """
    assert run.settings.heuristic is not None
    heuristic = run.registry.find("heuristic", run.settings.heuristic.name).plugin
    if run.settings.plain or not heuristic.is_admissible_for("avoid"):
        return None
    solution = run.solve(Avoid(run).objective(), final=False)
    return solution if solution.status == "solved" else None


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "The cheapest policy that is sure to reach a goal; unsolvable if there is none."
    return [Plugin("transform", "avoid", Avoid, summary)]
