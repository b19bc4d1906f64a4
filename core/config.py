"""Settings as TOML."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ssplan.errors import UsageError
from ssplan.files import read_text
from ssplan.registry import Registry
from ssplan.settings import Selection, Settings

_VERSION = 1
_MAX_BYTES = 1 << 20


def read_config(path: Path, registry: Registry | None = None) -> dict[str, Any]:
    """The checked settings that a config file gives, with its paths taken from the file's folder."""
    values = read_toml(path, "config file", _VERSION, _MAX_BYTES)
    try:
        files = anchored(Settings(plugin=values.get("plugin", ())), path.parent).plugin
        settings = anchored(Settings.of(values | {"plugin": files}, registry), path.parent)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    return {key: value for key, value in settings.replace(plugin=files).to_plain().items() if key in values}


def read_toml(path: Path, what: str, version: int, max_bytes: int) -> dict[str, Any]:
    """The file's table, without the key `version`, which may be left out but not differ."""
    import tomllib

    try:
        table = tomllib.loads(read_text(path, what, UsageError, max_bytes) + "\n")
    except ValueError as error:
        raise UsageError(f"{path}: this is not valid TOML: {error}") from None
    except RecursionError:
        raise UsageError(f"{path}: this is not valid TOML: values are nested too deeply") from None
    if (found := table.pop("version", version)) != version:
        raise UsageError(f"{path}: this ssplan reads {what}s of version {version}, not {found!r}")
    return table


def to_toml(settings: Settings) -> str:
    """A config file that gives these settings from any folder."""
    import tomli_w

    values = anchored(settings, Path.cwd()).to_plain()
    if settings.memory_limit is not None:
        values["memory_limit"] = f"{settings.memory_limit!r}M"
    return tomli_w.dumps({"version": _VERSION} | {k: v for k, v in values.items() if v not in (None, [])})


def anchored(settings: Settings, folder: Path) -> Settings:
    """The settings with every relative path taken from `folder`."""
    changes = {it.name: _anchor(getattr(settings, it.name), folder) for it in settings.changed}
    return settings.replace(**changes)


def _anchor(value: Any, folder: Path) -> Any:
    if isinstance(value, tuple):
        return tuple(_anchor(item, folder) for item in value)
    if isinstance(value, Path):
        return folder / os.path.expanduser(value)  # noqa: PTH111 (pathlib raises on an unknown user)
    if isinstance(value, Selection):
        return Selection(value.name, _anchor_options(value.options, folder))
    return value


def _anchor_options(options: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    # A bare word, such as `ff`, is a name even if a file has it too.
    def is_path(text: str) -> bool:
        dotted = "/" in text or "." in text
        return text.startswith(("./", "../")) or (dotted and os.path.lexists(folder / text))

    return {
        key: str((folder / value).absolute()) if isinstance(value, str) and is_path(value) else value
        for key, value in options.items()
    }
