"""The criterion under which a run may never give up."""

from ssplan.hooks import hookimpl
from ssplan.objective import Objective
from ssplan.plugin import Plugin
from ssplan.transform import Transform


class Avoid(Transform):
    def objective(self) -> Objective:
        return Objective(name="avoid")


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "The cheapest policy that is sure to reach a goal; unsolvable if there is none."
    return [Plugin("transform", "avoid", Avoid, summary)]
