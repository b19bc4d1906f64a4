"""Min-cost given max-prob (Trevizan, Teichteil-Königsbuch and Thiébaux, UAI 2017)."""

import math

import attrs

from ssplan.check import Solution
from ssplan.errors import Stopped
from ssplan.hooks import hookimpl
from ssplan.objective import Objective
from ssplan.plugin import Plugin
from ssplan.plugins.transforms._notes import note_unreachable_goal
from ssplan.plugins.transforms._safest import SafestActions
from ssplan.plugins.transforms.avoid import sure_solution
from ssplan.plugins.transforms.max_prob import FAILURE_PROBABILITY
from ssplan.transform import Transform


class MinCostMaxProb(Transform):
    def objective(self) -> Objective:
        return Objective(name="mcmp", give_up_cost=0)

    def solve(self) -> Solution:
        if (sure := sure_solution(self.run)) is not None:
            return sure
        likeliest = self.run.solve(FAILURE_PROBABILITY, final=False)
        safest = SafestActions(likeliest.space)
        try:
            cheapest = self._cheapest(safest)
        except (Stopped, MemoryError):
            if (unverified := self.run.solution) is not None:
                unverified.value = unverified.goal_probability = unverified.states = None
            raise
        if likeliest.lower_bound is None:
            cheapest.lower_bound = None
            cheapest.notes += likeliest.notes
        cheapest.assistance = cheapest.assistance or likeliest.assistance
        if likeliest.gap() > (self.run.settings.gap or math.inf):
            cheapest.notes.append("Rounding hides whether the policy has the greatest goal probability.")
        note_unreachable_goal(cheapest, likeliest.space)
        if not safest.is_exact:
            cheapest.notes.append(
                "Some actions differ too little in their goal probability for floating-point numbers, so the "
                "policy may not be the cheapest of the safest."
            )
        return cheapest

    def _cheapest(self, safest: SafestActions) -> Solution:
        """Solves again until the policy has the greatest goal probability."""
        objective = attrs.evolve(self.objective(), restriction=safest)
        cheapest = self.run.solve(objective)
        while cheapest.value is not None and safest.forbid_losses(cheapest):
            bound = cheapest.lower_bound
            cheapest = self.run.solve(objective, final=safest.is_exact)
            if not safest.is_exact:
                cheapest.lower_bound = bound  # a safest action may have been forbidden
        return cheapest


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "The cheapest of the policies that are likeliest to reach a goal. Dead ends end a run for free."
    return [Plugin("transform", "mcmp", MinCostMaxProb, summary)]
