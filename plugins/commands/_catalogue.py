"""Describes plugins, from their declarations, for `ssplan plugins` and for help."""

from typing import Any

import attrs
import click

from ssplan.options import option_types
from ssplan.plugins.commands._settings import KIND_OF_SETTING
from ssplan.registry import Registered, Registry
from ssplan.result import strict_json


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
    }


def show_default(value: Any) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def write_kind(registry: Registry, kind: str, formatter: click.HelpFormatter) -> None:
    rows = []
    for plugin in map(describe, registry.all(kind)):
        origin = "" if plugin["package"] == "ssplan" else f" [from {plugin['package']}]"
        rows.append((plugin["name"], plugin["summary"] + origin))
        rows += [
            (f"  {item['name']}={show_default(item['default'])}", item["help"]) for item in plugin["options"]
        ]
    flags = [f" (--{name.replace('_', '-')})" for name, chosen in KIND_OF_SETTING.items() if chosen == kind]
    if rows:
        with formatter.section(f"{kind.capitalize()}s{''.join(flags)}"):
            formatter.write_dl(rows, col_max=24)
