"""The PRISM language, for MDPs and DTMCs (Kwiatkowska, Norman and Parker, 2011)."""

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.formats.automata.limits import Limits
from ssplan.plugins.formats.prism._beside import PROPERTY_SUFFIXES, find_properties
from ssplan.source import Source
from ssplan.ssp import SSP

__all__ = ["PROPERTY_SUFFIXES", "find_properties"]


def _read(source: Source, limits: Limits) -> SSP:
    from ssplan.plugins.formats.prism._files import read

    return read(source, limits)


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "MDPs and DTMCs in the PRISM language, with a property."
    suffixes = (".prism", ".nm", ".pm", ".sm", *PROPERTY_SUFFIXES)
    return [Plugin("format", "prism", _read, summary, options=Limits, suffixes=suffixes)]
