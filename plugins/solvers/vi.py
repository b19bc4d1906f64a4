"""Value iteration."""

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.solvers._accelerations import SweepOptions
from ssplan.plugins.solvers._value_iteration import VI


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "Value iteration over all reachable states."
    return [Plugin("solver", "vi", VI, summary, options=SweepOptions)]
