"""Every hook. Hooks hand over declarations and carry coarse events; none is called per state."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from ssplan.plugin import Plugin, Setting
    from ssplan.result import Progress, Result
    from ssplan.settings import Settings

hookimpl = pluggy.HookimplMarker("ssplan")
_hookspec = pluggy.HookspecMarker("ssplan")


@_hookspec(historic=True)
def ssplan_plugins() -> "Iterable[Plugin]":
    """Returns the plugins that this module declares."""
    return ()


@_hookspec(historic=True)
def ssplan_settings() -> "Iterable[Setting]":
    """Returns the settings that this module declares. Name its entry point `setting.ANYTHING`."""
    return ()


@_hookspec
def ssplan_run_started(settings: "Settings") -> None:
    """Called before the model is read."""


@_hookspec
def ssplan_progress(progress: "Progress") -> None:
    """Called a few times a second during a run."""


@_hookspec
def ssplan_run_finished(result: "Result") -> None:
    """Called with the result of a run, whatever its status. A run that raises an error has none."""
