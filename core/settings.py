"""The settings of a run. The command line, config files and `ssplan.solve` all end up here."""

import math
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Final

import attrs

from ssplan.errors import UsageError, suggestion

COST_CONVENTIONS: Final = ("auto", "total-cost", "reward", "step-reward", "unit")
_SECONDS: Final = {"": 1, "s": 1, "m": 60, "h": 3600}
_BYTES: Final = {"": 2**20} | {
    prefix + suffix: 2**power
    for prefix, power in (("k", 10), ("m", 20), ("g", 30), ("t", 40))
    for suffix in ("", "b", "ib")
}


@attrs.frozen
class Selection:
    """A plugin's name and the options given to it."""

    name: str
    options: Mapping[str, Any] = attrs.field(factory=dict)

    @classmethod
    def of(cls, value: "Selection | str | Mapping[str, Any]") -> "Selection":
        """Reads `pdb:size=3` or `{"name": "pdb", "size": 3}`."""
        if isinstance(value, Selection):
            return value
        if isinstance(value, Mapping) and isinstance(value.get("name"), str):
            return cls(value["name"], {key: item for key, item in value.items() if key != "name"})
        if not isinstance(value, str):
            raise ValueError("expected a plugin's name, or a table with a name")
        name, _, listed = value.partition(":")
        # Only a comma before `key=` ends a value, so that a path may hold commas.
        pairs = [item.partition("=") for item in re.split(r",(?=\s*[\w-]+\s*=)", listed) if item]
        if not all(equals for _, equals, _ in pairs):
            raise ValueError("expected NAME or NAME:OPTION=VALUE,OPTION=VALUE")
        return cls(name.strip(), {key.strip(): item.strip() for key, _, item in pairs})

    def to_plain(self) -> str | dict[str, Any]:
        """The form that a config file has. Options that are None are left out."""
        options = {key: value for key, value in self.options.items() if value is not None}
        return {"name": self.name, **options} if options else self.name


def _number(value: Any) -> float:
    if isinstance(value, bool):
        raise ValueError("expected a number")
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        raise ValueError("expected a number") from None
    if not math.isfinite(number):
        raise ValueError("expected a finite number")
    return number


def _positive(value: Any) -> float:
    if (number := _number(value)) <= 0:
        raise ValueError("expected a number above 0")
    return number


def _gap(value: Any) -> float | None:
    return None if value is None or value is False or str(value).lower() == "off" else _positive(value)


def _discount(value: Any) -> float:
    if not 0 <= (number := _number(value)) < 1:
        raise ValueError("expected a number from 0 up to, but below, 1")
    return number


def _quantity(value: Any, units: Mapping[str, int], examples: str) -> float:
    match = re.fullmatch(r"\s*([\d.]+(?:e[+-]?\d+)?)\s*([a-z]*)\s*", str(value).lower())
    if match is None or match[2] not in units:
        raise ValueError(f"expected something like {examples}")
    return _positive(match[1]) * units[match[2]]


def _seconds(value: Any) -> float:
    return _quantity(value, _SECONDS, "90, 30m or 2h")


def _megabytes(value: Any) -> float:
    return _quantity(value, _BYTES, "3584M or 8G") / 2**20


def _costs(value: Any) -> str:
    if str(value).lower() not in COST_CONVENTIONS:
        known = ", ".join(COST_CONVENTIONS)
        raise ValueError(f"expected one of {known}.{suggestion(str(value), COST_CONVENTIONS)}")
    return str(value).lower()


def _flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("expected true or false")
    return value


def _integer(value: Any) -> int:
    if isinstance(value, bool) or not re.fullmatch(r"[+-]?\d+", str(value)):
        raise ValueError("expected a whole number")
    return int(value)


def _path(value: Any) -> Path:
    try:
        path = Path(value)
    except TypeError:
        raise ValueError("expected a path") from None
    if "\0" in str(path):
        raise ValueError("expected a path")
    return path


def _paths(value: Any) -> tuple[Path, ...]:
    return tuple(map(_path, value if isinstance(value, list | tuple) else [value]))


def _selections(value: Any) -> tuple[Selection, ...]:
    if isinstance(value, str):
        value = [] if value.strip().lower() == "none" else re.split(r"\+(?=\s*[^\d\s])", value)
    return tuple(map(Selection.of, value if isinstance(value, list | tuple) else [value]))


def _setting(default: Any, convert: Callable[[Any], Any]) -> Any:
    def checked(value: Any, field: Any) -> Any:
        try:
            return None if value is None and default is None else convert(value)
        except ValueError as error:
            raise UsageError(f"{field.name} cannot be {value!r:.200}: {error}") from None

    return attrs.field(default=default, converter=attrs.Converter(checked, takes_field=True))


@attrs.frozen(kw_only=True)
class Settings:
    """Each field also takes the text that the command line does: `time_limit="30m"`, `gap="off"`."""

    domain: Path | None = _setting(None, _path)
    problem: Path | None = _setting(None, _path)
    format: Selection | None = _setting(None, Selection.of)
    """None picks the format by the file's ending."""
    solver: Selection = _setting("cg-ilao", Selection.of)
    expansion: Selection = _setting("tied", Selection.of)
    heuristic: Selection | None = _setting(None, Selection.of)
    """None picks the default for the kind of model."""
    dead_ends: Selection = _setting("penalty", Selection.of)
    reductions: tuple[Selection, ...] | None = _setting(None, _selections)
    """None picks all that keep the objective."""
    wrappers: tuple[Selection, ...] = _setting((), _selections)
    check: Selection = _setting("bounds", Selection.of)
    driver: Selection = _setting("gap", Selection.of)
    penalty: float = _setting(500.0, _positive)
    discount: float | None = _setting(None, _discount)
    costs: str = _setting("auto", _costs)
    epsilon: float = _setting(1e-4, _positive)
    gap: float | None = _setting(1e-4, _gap)
    plain: bool = _setting(False, _flag)
    seed: int = _setting(0, _integer)
    time_limit: float | None = _setting(None, _seconds)
    """In CPU seconds."""
    memory_limit: float | None = _setting(None, _megabytes)
    """In units of 2^20 bytes."""
    policy: Path | None = _setting(None, _path)
    plugin: tuple[Path, ...] = _setting((), _paths)
    """Python files to load as plugins."""

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Settings":
        """Like the constructor, but an unknown key is a `UsageError` that suggests the nearest one."""
        known = attrs.fields_dict(cls)
        for key in values:
            if key not in known:
                raise UsageError(f"there is no setting '{key}'.{suggestion(key, known)}")
        return cls(**values)

    @property
    def given(self) -> frozenset[str]:
        """The names of the settings that are not left to their defaults."""
        defaults = Settings().to_plain()
        return frozenset(name for name, value in self.to_plain().items() if value != defaults[name])

    def to_plain(self) -> dict[str, Any]:
        """Plain data from which `Settings.of` makes the same settings."""
        plain = {key: _plain(value) for key, value in attrs.asdict(self, recurse=False).items()}
        if self.reductions == ():
            plain["reductions"] = "none"
        return plain | {"gap": "off" if self.gap is None else self.gap}


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Selection):
        return value.to_plain()
    return str(value) if isinstance(value, Path) else value
