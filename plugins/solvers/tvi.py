"""Topological value iteration."""

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.solvers._accelerations import SweepOptions
from ssplan.plugins.solvers._value_iteration import TVI


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "Value iteration over all reachable states, one strongly connected component at a time."
    return [Plugin("solver", "tvi", TVI, summary, options=SweepOptions)]
