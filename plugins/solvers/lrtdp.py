"""Labeled RTDP."""

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.solvers._accelerations import SearchOptions
from ssplan.plugins.solvers._lrtdp import LRTDP


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "Labeled RTDP: sampled greedy trials, until the initial state is labelled solved."
    return [Plugin("solver", "lrtdp", LRTDP, summary, options=SearchOptions)]
