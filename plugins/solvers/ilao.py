"""iLAO* (Hansen and Zilberstein, 2001)."""

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.solvers._accelerations import EnvelopeOptions
from ssplan.plugins.solvers._ilao import ILAO


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "Expands the greedy policy's fringe with all actions, and backs up its envelope."
    return [Plugin("solver", "ilao", ILAO, summary, options=EnvelopeOptions)]
