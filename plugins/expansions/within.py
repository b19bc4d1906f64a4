"""The expansion that corresponds to Partial Expansion A* with a cutoff (Yoshizumi et al., 2000)."""

import attrs

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin, option
from ssplan.plugins.expansions._lookahead import Within


@attrs.frozen
class Options:
    cutoff: float = option(1.0, "How far above the least Q-value an action may lie.", attrs.validators.ge(0))


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "Every action whose Q-value is within a cutoff of the least."
    return [Plugin("expansion", "within", Within, summary, options=Options)]
