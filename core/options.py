"""Reads a plugin's options, given as text or as values, into the attrs class that it declares."""

import types
import typing
from collections.abc import Mapping
from typing import Any

import attrs

from ssplan.errors import UsageError, suggestion
from ssplan.plugin import Plugin

_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_EXPECTED = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def option_types(plugin: Plugin) -> dict[str, Any]:
    """Each option's type, without a None that it also allows."""
    if plugin.options is None:
        return {}
    hints = typing.get_type_hints(plugin.options)
    return {name: _without_none(hints.get(name, str)) for name in attrs.fields_dict(plugin.options)}


def parse_options(plugin: Plugin, given: Mapping[str, Any]) -> Any:
    """An instance of `plugin.options`, or None if the plugin has none."""
    owner = f"the {plugin.kind} '{plugin.name}'"
    known = option_types(plugin) if given else {}
    values = {}
    for key, value in given.items():
        name = key.replace("-", "_")
        if name not in known:
            hint = suggestion(name, known) or (f" It has: {', '.join(known)}." if known else "")
            raise UsageError(f"{owner} has no option '{key}'.{hint}")
        try:
            values[name] = _convert(value, known[name])
        except (KeyError, TypeError, ValueError):
            expected = _EXPECTED.get(known[name], "something else")
            raise UsageError(f"the option '{key}' of {owner} must be {expected}, not {value!r}") from None
    try:
        return None if plugin.options is None else plugin.options(**values)
    except ValueError as error:
        raise UsageError(f"bad option for {owner}: {error.args[0] if error.args else error}") from None


def _without_none(hint: Any) -> Any:
    if typing.get_origin(hint) in (typing.Union, types.UnionType):
        return next(member for member in typing.get_args(hint) if member is not types.NoneType)
    return hint


def _convert(value: Any, kind: Any) -> Any:
    if isinstance(value, str):
        value = _WORDS[value.lower()] if kind is bool else kind(value)
    elif kind is float and type(value) is int:
        value = float(value)
    if kind in _EXPECTED and (type(value) is not kind or value != value):
        raise TypeError
    return value
