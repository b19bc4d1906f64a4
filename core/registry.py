"""Finds plugins, and imports only those that a run asks for.

Plugins come from the entry-point group `ssplan`. An entry named `KIND.NAME`, such as `heuristic.roc`,
is imported when that plugin is wanted. An entry with any other name, such as `setting.mine`, is imported
at the first look-up.
"""

import sys
import types
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import attrs

from ssplan import log
from ssplan._system.distributions import EntryPoint, entry_points
from ssplan._system.distributions import installed_version as installed_version
from ssplan._system.hook_calls import HookCalls
from ssplan.errors import PluginError, SsplanError, UsageError, suggestion
from ssplan.plugin import KINDS, Plugin, Setting

_PREFIXES = tuple(f"{kind}." for kind in KINDS)


@attrs.frozen
class Registered:
    """A plugin, and where it came from."""

    plugin: Plugin
    package: str
    """The distribution's name, or the path of a plugin file."""
    version: str | None = None


class Registry:
    """The plugins that one run, or one command, can see."""

    def __init__(self) -> None:
        self._hooks = HookCalls()
        # ssplan's own come first, so that no other package can take the name of one of its settings.
        entries = sorted(entry_points(), key=lambda entry: entry.package != "ssplan")
        self._waiting: dict[str, list[EntryPoint]] = {}
        self._due: list[EntryPoint] = []
        for entry in entries:
            can_wait = entry.name.startswith(_PREFIXES)
            (self._waiting.setdefault(entry.name, []) if can_wait else self._due).append(entry)
        self._settings: dict[str, Setting] = {}
        self._files: set[Path] = set()
        self._loaded: list[Registered] = []
        self._packages: set[str] = set()
        self._failures: dict[str, str] = {}
        self.used: list[Registered] = []
        """The plugins that `find` has returned."""

    @property
    def hook(self) -> Any:
        """Calls an event's hooks: `registry.hook.ssplan_progress(progress=...)`."""
        return self._hooks.manager.hook

    def add(self, plugin: Plugin | Setting, package: str = "this program") -> None:
        if isinstance(plugin, Plugin):
            self._loaded.append(Registered(plugin, package))
        elif self._settings.setdefault(plugin.name, plugin) != plugin:
            raise UsageError(f"the setting '{plugin.name}' is declared twice; remove or rename one")

    def observe(self, observer: object) -> None:
        """Has the methods of `observer` that are marked with `hookimpl` called on events."""
        self._hooks.register(observer)

    def load_file(self, path: Path) -> None:
        """Runs a Python file and registers the plugins that it declares."""
        try:
            source = path.read_bytes()
        except OSError as error:
            raise UsageError(f"cannot read the plugin file {path}: {error.strerror}") from None
        if path.resolve() in self._files:
            return
        self._load()
        name = "ssplan_plugin_" + bytes(path.resolve()).hex()
        module = types.ModuleType(name)
        module.__file__ = str(path)
        sys.modules[name] = module
        try:
            exec(compile(source, path, "exec", dont_inherit=True), module.__dict__)
            self._register(module, str(path.resolve()), None)
        except (Exception, SystemExit) as error:
            raise PluginError(f"the plugin file {path} failed: {_cause(error)}") from error
        self._files.add(path.resolve())

    def find(self, kind: str, name: str) -> Registered:
        """The one plugin of this kind and name; anything else is an error."""
        self._load(self._waiting.pop(f"{kind}.{name}", ()))
        found = [item for item in self._loaded if item.plugin.name == name and item.plugin.kind == kind]
        if len(found) > 1:
            packages = " and ".join(f"'{item.package}'" for item in found)
            raise UsageError(f"the {kind} '{name}' is declared by both {packages}; remove or rename one")
        if not found:
            if failure := self._failures.get(f"{kind}.{name}"):
                raise PluginError(failure)
            names = self.names(kind)
            if name != name.lower() and name.lower() in names:
                return self.find(kind, name.lower())
            raise UsageError(
                f"there is no {kind} '{name}'.{suggestion(name, names)} Choose from: {', '.join(names)}."
            )
        if not any(item is found[0] for item in self.used):
            self.used.append(found[0])
        return found[0]

    def names(self, kind: str) -> list[str]:
        """The names of a kind's plugins, without importing those that can wait."""
        self._load()
        prefix = f"{kind}."
        waiting = {name.removeprefix(prefix) for name in self._waiting if name.startswith(prefix)}
        return sorted(waiting | {item.plugin.name for item in self._loaded if item.plugin.kind == kind})

    def settings(self) -> dict[str, Setting]:
        """The settings that plugins declare, by name, without importing the plugins that can wait."""
        self._load()
        return dict(self._settings)

    def packages_running(self) -> set[str]:
        """The packages and files whose plugin code has been loaded."""
        return set(self._packages)

    def all(self, kind: str | None = None) -> list[Registered]:
        """Every plugin that loads, or every one of a kind, in order of kind and name."""
        wanted = [name for name in self._waiting if kind is None or name.startswith(f"{kind}.")]
        self._load([entry for name in wanted for entry in self._waiting.pop(name)])
        found = [item for item in self._loaded if kind in (None, item.plugin.kind)]
        return sorted(found, key=lambda item: (KINDS.index(item.plugin.kind), item.plugin.name))

    def _load(self, wanted: Iterable[EntryPoint] = ()) -> None:
        self._due += wanted
        while self._due:
            entry = self._due.pop(0)
            try:
                self._register(entry.load(), entry.package, entry.version)
            except (Exception, SystemExit) as error:
                origin = f"the plugin '{entry.name}' of the package '{entry.package}'"
                self._failures[entry.name] = f"{origin} failed to load: {_cause(error)}"
                log.warning(self._failures[entry.name])

    def _register(self, module: object, package: str, version: str | None) -> None:
        self._packages.add(package)
        plugins, settings = self._hooks.register(module, package)
        for setting in settings:
            self.add(setting)
        self._loaded += [Registered(plugin, package, version) for plugin in plugins]


def installed_settings() -> dict[str, Setting]:
    """What the entry points named `setting.NAME` declare. No other plugin is imported."""
    return _settings_of(entry_points())


@cache
def _settings_of(entries: tuple[EntryPoint, ...]) -> dict[str, Setting]:
    registry = Registry()
    registry._due = [entry for entry in registry._due if entry.name.startswith("setting.")]
    return registry.settings()


def _cause(error: BaseException) -> str:
    if "binary incompatibility" in str(error):
        return "it was compiled for another version of ssplan; rebuild it"
    return str(error) if isinstance(error, SsplanError) else f"{type(error).__name__}: {error}"
