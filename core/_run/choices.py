"""Checks the plugins that the settings choose, and works out what the settings imply."""

from typing import Any

import attrs

from ssplan.options import parse_options
from ssplan.plugin import Selection
from ssplan.registry import Registry
from ssplan.settings import Settings


def resolve(settings: Settings, registry: Registry) -> Settings:
    """Checks every chosen plugin and its options, and writes out the options' defaults."""
    settings = settings.knowing(registry)
    settings, changes = settings.replace(**implied(settings)), {}
    for name, setting in Settings.declared(registry).items():
        if setting.chooses and (chosen := getattr(settings, name)):
            full = tuple(_with_options(registry, setting.chooses, item) for item in selections(chosen))
            if full != selections(chosen):
                changes[name] = full if isinstance(chosen, tuple) else full[0]
    return settings.replace(**changes)


def implied(settings: Settings) -> dict[str, Any]:
    rules = [setting.implies for setting in settings.changed if setting.implies]
    return {name: value for rule in rules for name, value in rule(settings).items()}


def dead_ends_for(settings: Settings) -> Any:
    """The criterion that the settings come to."""
    return implied(settings).get("dead_ends", settings.dead_ends)


def chosen_wrappers(settings: Settings) -> list[Selection]:
    """The wrappers that are listed, the innermost first, and around them those whose settings are given."""
    readers = [reader.partition(".") for setting in settings.changed for reader in setting.plugins]
    listed = {chosen.name for chosen in settings.wrappers}
    names = dict.fromkeys(name for kind, _, name in readers if kind == "wrapper" and name not in listed)
    return [*settings.wrappers, *map(Selection, names)]


def selections(chosen: Selection | tuple[Selection, ...] | None) -> tuple[Selection, ...]:
    return (chosen,) if isinstance(chosen, Selection) else chosen or ()


def _with_options(registry: Registry, kind: str, chosen: Selection) -> Selection:
    plugin = registry.find(kind, chosen.name).plugin
    options = parse_options(plugin, chosen.options)
    values = {} if options is None else attrs.asdict(options)
    return Selection(plugin.name, {key: value for key, value in values.items() if value is not None})
