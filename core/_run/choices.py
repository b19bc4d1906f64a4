"""Checks the plugins that the settings choose."""

from typing import Any

import attrs

from ssplan.errors import UsageError
from ssplan.options import parse_options
from ssplan.registry import Registry
from ssplan.settings import Selection, Settings

_KIND_OF_SETTING = {
    "format": "format",
    "solver": "solver",
    "expansion": "expansion",
    "heuristic": "heuristic",
    "dead_ends": "transform",
    "check": "check",
    "driver": "driver",
}


def resolve(settings: Settings, registry: Registry) -> Settings:
    """Checks every chosen plugin and its options, and writes out the options' defaults."""
    settings = attrs.evolve(settings, dead_ends=dead_ends_for(settings))
    changes: dict[str, Any] = {"gap": None} if settings.plain else {}
    for setting, kind in _KIND_OF_SETTING.items():
        if (chosen := getattr(settings, setting)) is not None:
            plugin = registry.find(kind, chosen.name).plugin
            options = parse_options(plugin, chosen.options)
            values = {} if options is None else attrs.asdict(options)
            changes[setting] = Selection(plugin.name, {k: v for k, v in values.items() if v is not None})
    return attrs.evolve(settings, **changes)


def chosen_wrappers(settings: Settings, registry: Registry) -> list[Selection]:
    """The wrappers that the settings ask for, the innermost first."""
    return [*settings.wrappers, *([] if settings.discount is None else [Selection("discount")])]


def dead_ends_for(settings: Settings) -> Any:
    """A discounted run always ends, and a penalty would only cap its value."""
    if settings.discount is None:
        return settings.dead_ends
    if settings.dead_ends.name.lower() not in ("penalty", "avoid"):
        raise UsageError(
            f"a discounted model has no dead ends, so '{settings.dead_ends.name}' does not apply"
        )
    return "avoid"
