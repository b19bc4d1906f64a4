"""The smallest expansion."""

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.expansions._lookahead import Single


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "One action whose Q-value is least."
    return [Plugin("expansion", "single", Single, summary)]
