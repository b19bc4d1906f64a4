"""The criterion of the greatest goal probability (Kolobov et al., 2011)."""

from functools import partial

from ssplan.check import Solution
from ssplan.errors import PluginError
from ssplan.hooks import hookimpl
from ssplan.objective import Objective
from ssplan.plugin import Plugin
from ssplan.plugins.transforms._guide import FAILURE_PROBABILITY as FAILURE_PROBABILITY
from ssplan.plugins.transforms._guide import Options, copy_policy, guiding_solution, likeliest_solution
from ssplan.plugins.transforms._notes import note_unreachable_goal
from ssplan.plugins.transforms.avoid import sure_solution
from ssplan.transform import Transform


class MaxProb(Transform):
    def objective(self) -> Objective:
        return FAILURE_PROBABILITY

    def fallback_objective(self) -> Objective:
        return self.objective()

    def solve(self) -> Solution:
        try:
            sure = sure_solution(self.run)
            first = sure or guiding_solution(self.run, self.options)
        except PluginError:
            # A heuristic may be meant for probabilities alone; a real fault shows again below.
            sure = first = None
        if sure is not None:
            solution = self.run.solve(self.objective(), prepare=partial(copy_policy, sure.space))
        else:
            solution = likeliest_solution(self.run, first, final=True)
        solution.assistance = solution.assistance or (first.assistance if first else None)
        if not note_unreachable_goal(solution) and solution.goal_probability == 0 and solution.lower_bound:
            solution.notes.append("The goal probability is 0, or too small for floating-point numbers.")
        return solution


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "The policy that is likeliest to reach a goal. Values are probabilities of failure."
    return [Plugin("transform", "max-prob", MaxProb, summary, options=Options)]
