"""The settings of the solvers. Every start imports this module, so it stays light."""

from ssplan.hooks import hookimpl
from ssplan.plugin import Selection, Setting

_WITH_EXPANSION = ("solver.cg-ilao",)


@hookimpl
def ssplan_settings() -> list[Setting]:
    help = "Which actions a newly expanded state brings into the search."
    return [
        Setting("expansion", Selection.of, help, plugins=_WITH_EXPANSION, metavar="NAME", chooses="expansion")
    ]
