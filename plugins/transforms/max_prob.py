"""The criterion of the greatest goal probability (Kolobov et al., 2011)."""

from ssplan.hooks import hookimpl
from ssplan.objective import Objective
from ssplan.plugin import Plugin
from ssplan.transform import Transform

FAILURE_PROBABILITY = Objective(name="max-prob", cost_scale=0, give_up_cost=1)


class MaxProb(Transform):
    def objective(self) -> Objective:
        return FAILURE_PROBABILITY


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "The policy that is likeliest to reach a goal. Values are probabilities of failure."
    return [Plugin("transform", "max-prob", MaxProb, summary)]
