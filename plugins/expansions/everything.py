"""The full expansion."""

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.expansions._lookahead import Everything


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "Every applicable action, as in iLAO*."
    return [Plugin("expansion", "all", Everything, summary)]
