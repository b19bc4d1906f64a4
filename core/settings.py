"""The settings of a run. The command line, config files and `ssplan.solve` all end up here."""

import inspect
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from ssplan._defaults import DEFAULTS
from ssplan._system import units
from ssplan.errors import UsageError, suggestion
from ssplan.options import parse_setting, positive
from ssplan.plugin import Selection as Selection
from ssplan.plugin import Setting
from ssplan.registry import Registry, installed_settings


def _setting(default: Any, type: Any, metavar: str = "", help: str = "", **details: Any) -> Any:
    """A field, with the rest of its `Setting`."""
    return attrs.field(default=default, metadata={"type": type, "metavar": metavar, "help": help, **details})


def _choice(kind: str, default: str | None, help: str) -> Any:
    return _setting(default, Selection.of, "NAME", help, chooses=kind)


def _gap(value: Any) -> float | None:
    return None if value is None or value is False or str(value).lower() == "off" else positive(value)


@attrs.frozen
class _OfPlugins:
    """The settings that plugins declare."""

    values: Mapping[str, Any]
    declared: Mapping[str, Setting] = attrs.field(eq=False, repr=False)
    stated: frozenset[str] = attrs.field(eq=False, repr=False)


class _ShowsPlugins(type):
    """Lets `help` and notebooks see the installed plugins' settings beside the fields."""

    @property
    def __signature__(cls) -> inspect.Signature:
        keyword, declared = inspect.Parameter.KEYWORD_ONLY, Settings.declared().values()
        return inspect.Signature([inspect.Parameter(it.name, keyword, default=it.default) for it in declared])

    def __getattr__(cls, name: str) -> Setting:
        if name.startswith("_") or name not in installed_settings():
            raise AttributeError(name)
        return installed_settings()[name]


@attrs.frozen(init=False)
class Settings(metaclass=_ShowsPlugins):
    """The fields below, and an attribute for each `Setting` that a plugin declares.

    Each also takes the text that the command line does: `time_limit="30m"`, `gap="off"`.
    """

    domain: Path | None = _setting(None, Path)
    problem: Path | None = _setting(None, Path)
    solver: Selection = _choice("solver", DEFAULTS["solver"], "The search algorithm.")
    heuristic: Selection | None = _choice(
        "heuristic", None, "The estimate that guides the search. The default depends on the model."
    )
    dead_ends: Selection = _choice(
        "transform", DEFAULTS["dead_ends"], "What to do about states from which the goal may be out of reach."
    )
    wrappers: tuple[Selection, ...] = _setting(
        (), Selection.several, "LIST", "Wrappers joined by '+', the innermost first.", chooses="wrapper"
    )
    format: Selection | None = _choice(
        "format", None, "The model's format. The default goes by the file's ending."
    )
    reductions: tuple[Selection, ...] | None = _setting(
        None,
        Selection.several,
        "LIST",
        "Reductions joined by '+', or none. The default is all that keep the objective.",
        chooses="reduction",
        needs_task=True,
    )
    check: Selection = _choice("check", DEFAULTS["check"], "What judges the solver's policy and values.")
    driver: Selection = _choice(
        "driver", DEFAULTS["driver"], "What resumes and helps the solver until the answer stands."
    )
    epsilon: float = _setting(1e-4, positive, "NUMBER", "The residual at which the search stops.")
    gap: float | None = _setting(
        1e-4, _gap, "NUMBER", "Go on until value - lower bound <= gap * max(1, value); 'off' does not."
    )
    plain: bool = _setting(
        False,
        bool,
        help="Run the algorithm as published: no accelerations, no trap escape, no gap.",
        implies=lambda _: {"gap": None},
    )
    seed: int = _setting(0, int, "INTEGER", "Decides ties and samples. The same seed gives the same result.")
    time_limit: float | None = _setting(
        None, units.seconds, "TIME", "CPU time, children included: 90, 30m, 2h."
    )
    """In seconds."""
    memory_limit: float | None = _setting(None, units.megabytes, "SIZE", "Resident memory: 3584M, 8G.")
    """In units of 2^20 bytes."""
    policy: Path | None = _setting(None, Path)
    plugin: tuple[Path, ...] = _setting((), tuple[Path, ...])
    """Python files to load as plugins."""
    _of_plugins: _OfPlugins = attrs.field(default=None, alias="_of_plugins")

    def __init__(self, *, _of_plugins: _OfPlugins | None = None, **values: Any) -> None:
        known = _of_plugins or _OfPlugins({}, installed_settings(), frozenset())
        declared = {**known.declared, **_FIELDS}
        for key in values.keys() - declared.keys():
            raise UsageError(f"there is no setting '{key}'.{suggestion(key, declared)}")
        defaults = {name: setting.default for name, setting in declared.items() if name not in known.values}
        new = {name: parse_setting(declared[name], value) for name, value in (defaults | values).items()}
        parsed = {**known.values, **new}
        for name in _FIELDS:
            object.__setattr__(self, name, parsed.pop(name))
        stated = known.stated | (values.keys() & parsed.keys())
        object.__setattr__(self, "_of_plugins", _OfPlugins(parsed, known.declared, frozenset(stated)))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._of_plugins.values:
            raise AttributeError(f"there is no setting '{name}'")
        return self._of_plugins.values[name]

    @classmethod
    def of(cls, values: Mapping[str, Any], registry: Registry | None = None) -> "Settings":
        """Like the constructor, with the settings of the registry's plugins and of the files in `plugin`."""
        if values.keys() - cls.declared(registry).keys():
            registry = registry or Registry()
            for path in cls(plugin=values.get("plugin", ())).plugin:
                registry.load_file(path)
        if "_of_plugins" in values:
            raise UsageError("there is no setting '_of_plugins'")
        return cls(_of_plugins=_OfPlugins({}, _declared_by(registry), frozenset()), **values)

    @staticmethod
    def declared(registry: Registry | None = None) -> dict[str, Setting]:
        """The fields, and the settings of the registry's plugins or else of the installed ones."""
        return _declared_by(registry) | _FIELDS

    @property
    def changed(self) -> list[Setting]:
        """Those that are not at their defaults."""
        declared = {**self._of_plugins.declared, **_FIELDS}.values()
        unlike = [setting for setting in declared if getattr(self, setting.name) != setting.default]
        return [it for it in unlike if getattr(self, it.name) != parse_setting(it, it.default)]

    @property
    def given(self) -> frozenset[str]:
        """The names of those that are changed, and of plugins' settings that were set to their defaults."""
        return self._of_plugins.stated.union(setting.name for setting in self.changed)

    def replace(self, **changes: Any) -> "Settings":
        return attrs.evolve(self, **changes) if changes else self

    def knowing(self, registry: Registry) -> "Settings":
        """These settings, with the defaults of any further ones that the registry's plugins declare."""
        declared = {**self._of_plugins.declared, **registry.settings()}
        if declared == self._of_plugins.declared:
            return self
        return self.replace(_of_plugins=attrs.evolve(self._of_plugins, declared=declared))

    def to_plain(self) -> dict[str, Any]:
        """Plain data from which `Settings.of` makes the same settings."""
        plain = {name: _plain(getattr(self, name)) for name in (*_FIELDS, *self._of_plugins.values)}
        for name in ("wrappers", "reductions"):
            if plain[name] is not None and all(isinstance(item, str) for item in plain[name]):
                plain[name] = "+".join(plain[name]) or "none"
        return plain | {"gap": "off" if self.gap is None else self.gap}


_FIELDS = {
    field.name: Setting(field.name, default=field.default, **field.metadata)
    for field in attrs.fields(Settings)
    if field.metadata
}


def _declared_by(registry: Registry | None) -> dict[str, Setting]:
    return installed_settings() if registry is None else registry.settings()


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Selection):
        return _plain(value.to_plain())
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return str(value) if isinstance(value, Path) else value


if not TYPE_CHECKING:

    def __getattr__(name):
        if name != "COST_CONVENTIONS":
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        return typing.get_args(Settings.costs.type)
