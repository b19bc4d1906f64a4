"""What `Settings` is made of."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import attrs

from ssplan.options import positive
from ssplan.plugin import Selection, Setting


def field(default: Any, type: Any, metavar: str = "", help: str = "", **details: Any) -> Any:
    """A field, with the rest of its `Setting`."""
    return attrs.field(default=default, metadata={"type": type, "metavar": metavar, "help": help, **details})


def choice(kind: str, default: str | None, help: str) -> Any:
    return field(default, Selection.of, "NAME", help, chooses=kind)


def gap_or_off(value: Any) -> float | None:
    return None if value is None or value is False or str(value).lower() == "off" else positive(value)


@attrs.frozen(slots=False)
class OfPlugins:
    """The settings that plugins declare."""

    values: Mapping[str, Any]
    declared: Mapping[str, Setting] = attrs.field(eq=False, repr=False)
    stated: frozenset[str] = attrs.field(eq=False, repr=False)


class ShowsPlugins(type):
    """Lets `help` and notebooks see the installed plugins' settings beside the fields."""

    declared: Callable[[], dict[str, Setting]]

    @property
    def __signature__(cls) -> inspect.Signature:
        keyword, declared = inspect.Parameter.KEYWORD_ONLY, cls.declared().values()
        return inspect.Signature([inspect.Parameter(it.name, keyword, default=it.default) for it in declared])


def plain_data(value: Any) -> Any:
    if isinstance(value, tuple):
        return [plain_data(item) for item in value]
    if isinstance(value, Selection):
        return plain_data(value.to_plain())
    if isinstance(value, dict):
        return {key: plain_data(item) for key, item in value.items()}
    return str(value) if isinstance(value, Path) else value
