"""Describes plugins, from their declarations, for `ssplan plugins` and for help."""

from typing import Any

import attrs
import click

from ssplan.options import option_types
from ssplan.registry import Registered, Registry
from ssplan.result import strict_json
from ssplan.settings import Settings


def describe(item: Registered) -> dict[str, Any]:
    plugin = item.plugin
    fields = attrs.fields_dict(plugin.options) if plugin.options else {}
    defaults = plugin.options() if plugin.options else None
    return {
        "kind": plugin.kind,
        "name": plugin.name,
        "package": item.package,
        "version": item.version,
        "summary": plugin.summary,
        "options": [
            {
                "name": name,
                "type": getattr(kind, "__name__", str(kind)),
                "default": strict_json(getattr(defaults, name)),
                "help": fields[name].metadata.get("help", ""),
            }
            for name, kind in option_types(plugin).items()
        ],
        "admissible_for": list(plugin.admissible_for),
        "needs_task": plugin.needs_task,
        "handles_conditional_effects": plugin.handles_conditional_effects,
        "suffixes": list(plugin.suffixes),
        "keeps": list(plugin.keeps),
    }


def show_default(value: Any) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def flags(registry: Registry, kind: str) -> list[str]:
    """The options that choose this kind of plugin."""
    return [setting.flag for setting in Settings.declared(registry).values() if setting.chooses == kind]


def write_kind(registry: Registry, kind: str, formatter: click.HelpFormatter) -> None:
    rows = []
    for plugin in map(describe, registry.all(kind)):
        origin = "" if plugin["package"] == "ssplan" else f" [from {plugin['package']}]"
        rows.append((plugin["name"], plugin["summary"] + origin))
        rows += [
            (f"  {item['name']}={show_default(item['default'])}", item["help"]) for item in plugin["options"]
        ]
    if rows:
        with formatter.section(
            f"{kind.capitalize()}s" + "".join(f" ({flag})" for flag in flags(registry, kind))
        ):
            formatter.write_dl(rows, col_max=24)
