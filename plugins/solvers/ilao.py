"""iLAO* (Hansen and Zilberstein, 2001)."""

import attrs

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin, option
from ssplan.plugins.solvers._ilao import ILAO


@attrs.frozen
class Options:
    eliminate: bool = option(False, "Keep upper bounds too, and drop the actions that they rule out.")


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "Expands the greedy policy's fringe with all actions, and backs up its envelope."
    return [Plugin("solver", "ilao", ILAO, summary, options=Options)]
