"""The settings of a run. The command line, config files and `ssplan.solve` all end up here."""

import typing
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from ssplan._defaults import DEFAULTS
from ssplan._system import units
from ssplan._system.setting_fields import OfPlugins, ShowsPlugins, choice, field, gap_or_off, plain_data
from ssplan.errors import UsageError, suggestion
from ssplan.options import parse_setting, positive
from ssplan.plugin import Selection as Selection
from ssplan.plugin import Setting
from ssplan.registry import Registry, installed_settings


@attrs.frozen(init=False)
class Settings(metaclass=ShowsPlugins):
    """The fields below, and an attribute for each `Setting` that a plugin declares.

    Each also takes the text that the command line does: `time_limit="30m"`, `gap="off"`.
    """

    domain: Path | None = field(None, Path)
    problem: Path | None = field(None, Path)
    solver: Selection = choice("solver", DEFAULTS["solver"], "The search algorithm.")
    heuristic: Selection | None = choice(
        "heuristic", None, "The estimate that guides the search. The default depends on the model."
    )
    dead_ends: Selection = choice(
        "transform", DEFAULTS["dead_ends"], "What to do about states from which the goal may be out of reach."
    )
    wrappers: tuple[Selection, ...] = field(
        (), Selection.several, "LIST", "Wrappers joined by '+', the innermost first.", chooses="wrapper"
    )
    format: Selection | None = choice(
        "format", None, "The model's format. The default goes by the file's ending."
    )
    reductions: tuple[Selection, ...] | None = field(
        None,
        Selection.several,
        "LIST",
        "Reductions joined by '+', or none. The default is all that keep the objective.",
        chooses="reduction",
        needs_task=True,
    )
    check: Selection = choice("check", DEFAULTS["check"], "What judges the solver's policy and values.")
    driver: Selection = choice(
        "driver", DEFAULTS["driver"], "What resumes and helps the solver until the answer stands."
    )
    epsilon: float = field(1e-4, positive, "NUMBER", "The residual at which the search stops.")
    gap: float | None = field(
        1e-4, gap_or_off, "NUMBER", "Go on until value - lower bound <= gap * max(1, value); 'off' does not."
    )
    plain: bool = field(
        False,
        bool,
        help="Run the algorithm as published: no accelerations, no trap escape, no gap.",
        implies=lambda _: {"gap": None},
    )
    seed: int = field(0, int, "INTEGER", "Decides ties and samples. The same seed gives the same result.")
    time_limit: float | None = field(None, units.seconds, "TIME", "CPU time, children included: 90, 30m, 2h.")
    """In seconds."""
    memory_limit: float | None = field(None, units.megabytes, "SIZE", "Resident memory: 3584M, 8G.")
    """In units of 2^20 bytes."""
    policy: Path | None = field(None, Path)
    plugin: tuple[Path, ...] = field((), tuple[Path, ...])
    """Python files to load as plugins."""
    # Plugins declare these too. They are fields as well, for programs that apply attrs' functions.
    expansion: Selection = attrs.field(default=DEFAULTS["expansion"])
    penalty: float = attrs.field(default=DEFAULTS["penalty"])
    discount: float | None = attrs.field(default=None)
    costs: str = attrs.field(default=DEFAULTS["costs"])
    _of_plugins: OfPlugins = attrs.field(default=None, alias="_of_plugins")

    def __init__(self, *, _of_plugins: OfPlugins | None = None, **values: Any) -> None:
        self._fill({}, _of_plugins or OfPlugins({}, installed_settings(), frozenset()), values)

    def _fill(self, fields: dict[str, Any], known: OfPlugins, values: dict[str, Any]) -> None:
        """`fields` and `known` are converted already."""
        declared, parsed = {**known.declared, **_FIELDS}, {**known.values, **fields}
        for key in values.keys() - declared.keys():
            raise UsageError(f"there is no setting '{key}'.{suggestion(key, declared)}")
        defaults = {name: setting.default for name, setting in declared.items() if name not in parsed}
        parsed |= {name: parse_setting(declared[name], value) for name, value in (defaults | values).items()}
        for name in _FIELDS:
            object.__setattr__(self, name, parsed.pop(name))
        for name in _MIRRORED:
            object.__setattr__(self, name, parsed.get(name))
        # A copy passes every field on, which is not the user's doing.
        stated = known.stated if known.values else values.keys()
        object.__setattr__(self, "_of_plugins", OfPlugins(parsed, known.declared, frozenset(stated)))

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
        return cls(_of_plugins=OfPlugins({}, _declared_by(registry), frozenset()), **values)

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
        """The names of those that are changed, or that were set to their defaults by name."""
        return self._of_plugins.stated.union(setting.name for setting in self.changed)

    def replace(self, **changes: Any) -> "Settings":
        if not changes:
            return self
        copy, fields = object.__new__(type(self)), {name: getattr(self, name) for name in _FIELDS}
        copy._fill(fields, changes.pop("_of_plugins", self._of_plugins), changes)
        return copy

    def knowing(self, registry: Registry) -> "Settings":
        """These settings, with the defaults of any further ones that the registry's plugins declare."""
        declared = {**self._of_plugins.declared, **registry.settings()}
        if declared == self._of_plugins.declared:
            return self
        return self.replace(_of_plugins=attrs.evolve(self._of_plugins, declared=declared))

    def to_plain(self) -> dict[str, Any]:
        """Plain data from which `Settings.of` makes the same settings."""
        plain = {name: plain_data(getattr(self, name)) for name in (*_FIELDS, *self._of_plugins.values)}
        for name in ("wrappers", "reductions"):
            if plain[name] is not None and all(isinstance(item, str) for item in plain[name]):
                plain[name] = "+".join(plain[name]) or "none"
        return plain | {"gap": "off" if self.gap is None else self.gap}


_FIELDS = {
    each.name: Setting(each.name, default=each.default, **each.metadata)
    for each in attrs.fields(Settings)
    if each.metadata
}
_MIRRORED = attrs.fields_dict(Settings).keys() - {*_FIELDS, "_of_plugins"}


def _declared_by(registry: Registry | None) -> dict[str, Setting]:
    return installed_settings() if registry is None else registry.settings()


if not TYPE_CHECKING:

    def __getattr__(name):
        if name != "COST_CONVENTIONS":
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        return typing.get_args(installed_settings()["costs"].type)
