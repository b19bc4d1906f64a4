"""Min-cost given max-prob (Trevizan, Teichteil-Königsbuch and Thiébaux, UAI 2017)."""

import attrs

from ssplan.check import Solution
from ssplan.hooks import hookimpl
from ssplan.objective import Objective
from ssplan.plugin import Plugin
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
        restriction = SafestActions(likeliest.space)
        cheapest = self.run.solve(attrs.evolve(self.objective(), restriction=restriction))
        if likeliest.lower_bound is None and cheapest.lower_bound is not None:
            cheapest.lower_bound = None
            cheapest.notes += likeliest.notes
        return cheapest


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "The cheapest of the policies that are likeliest to reach a goal. Dead ends end a run for free."
    return [Plugin("transform", "mcmp", MinCostMaxProb, summary)]
