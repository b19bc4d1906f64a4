"""The paper's default expansion."""

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.expansions._lookahead import Tied


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "Every action whose Q-value is least."
    return [Plugin("expansion", "tied", Tied, summary)]
