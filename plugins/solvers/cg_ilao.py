"""CG-iLAO* (Schmalz and Trevizan, 2026)."""

import attrs

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin, option
from ssplan.plugins.solvers._cg_ilao import CGILAO


@attrs.frozen
class Options:
    eliminate: bool = option(False, "Keep upper bounds too, and drop the actions that they rule out.")
    eta: float | None = option(
        None,
        "Use the paper's candidate set, and recheck a state's constraints once its value has moved by more "
        "than this. Under --plain the default is epsilon.",
        attrs.validators.optional(attrs.validators.ge(0)),
    )


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "iLAO* with constraint generation: leaves actions out until they are needed."
    return [Plugin("solver", "cg-ilao", CGILAO, summary, options=Options)]
