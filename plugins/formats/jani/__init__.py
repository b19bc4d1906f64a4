"""JANI, for MDPs and DTMCs (Budde et al., 2017)."""

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.formats.automata.limits import Limits
from ssplan.source import Source
from ssplan.ssp import SSP

__all__: list[str] = []


def _read(source: Source, limits: Limits) -> SSP:
    from ssplan.plugins.formats.jani._files import read

    return read(source, limits)


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "MDPs and DTMCs in JANI, with a property."
    return [Plugin("format", "jani", _read, summary, options=Limits, suffixes=".jani")]
