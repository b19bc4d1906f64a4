"""The blind heuristic."""

from ssplan.hooks import hookimpl
from ssplan.plugin import EVERY_OBJECTIVE, Plugin
from ssplan.plugins.heuristics._zero import Zero


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    return [Plugin("heuristic", "zero", Zero, "Zero in every state.", admissible_for=EVERY_OBJECTIVE)]
