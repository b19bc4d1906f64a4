"""Finds plugins, and imports only those that a run asks for.

Plugins come from the entry-point group `ssplan`. An entry named `KIND.NAME`, such as `heuristic.roc`,
is imported when that plugin is wanted. An entry with any other name is imported at the first look-up.
"""

import sys
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import attrs
import pluggy

from ssplan import hooks, log
from ssplan._system.distributions import entry_points
from ssplan._system.distributions import installed_version as installed_version
from ssplan.errors import PluginError, UsageError, blaming, suggestion
from ssplan.options import option_types
from ssplan.plugin import KINDS, Plugin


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
        self._manager = pluggy.PluginManager("ssplan")
        self._manager.add_hookspecs(hooks)
        self._waiting = list(entry_points())
        self._loaded: list[Registered] = []
        self._packages: set[str] = set()
        self._failures: dict[str, str] = {}
        self.used: list[Registered] = []
        """The plugins that `find` has returned."""

    @property
    def hook(self) -> Any:
        """Calls an event's hooks: `registry.hook.ssplan_progress(progress=...)`."""
        return self._manager.hook

    def add(self, plugin: Plugin, package: str = "this program") -> None:
        self._loaded.append(Registered(plugin, package))

    def observe(self, observer: object) -> None:
        """Has the methods of `observer` that are marked with `hookimpl` called on events."""
        self._manager.register(observer)

    def load_file(self, path: Path) -> None:
        """Runs a Python file and registers the plugins that it declares."""
        try:
            source = path.read_bytes()
        except OSError as error:
            raise UsageError(f"cannot read the plugin file {path}: {error.strerror}") from None
        name = "ssplan_plugin_" + bytes(path.resolve()).hex()
        if self._manager.has_plugin(name):
            return
        module = types.ModuleType(name)
        module.__file__ = str(path)
        sys.modules[name] = module
        try:
            exec(compile(source, path, "exec", dont_inherit=True), module.__dict__)
            self._register(module, name, str(path.resolve()), None)
        except (Exception, SystemExit) as error:
            raise PluginError(f"the plugin file {path} failed: {type(error).__name__}: {error}") from error

    def find(self, kind: str, name: str) -> Registered:
        """The one plugin of this kind and name; anything else is an error."""
        self._load(lambda entry: entry == f"{kind}.{name}")
        found = [item for item in self._loaded if (item.plugin.kind, item.plugin.name) == (kind, name)]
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
        if found[0] not in self.used:
            self.used.append(found[0])
        return found[0]

    def names(self, kind: str) -> list[str]:
        """The names of a kind's plugins, without importing those that can wait."""
        self._load(lambda entry: False)
        prefix = f"{kind}."
        waiting = {
            entry.name.removeprefix(prefix) for entry in self._waiting if entry.name.startswith(prefix)
        }
        return sorted(waiting | {item.plugin.name for item in self._loaded if item.plugin.kind == kind})

    def packages_running(self) -> set[str]:
        """The packages and files whose plugin code has been loaded."""
        return set(self._packages)

    def all(self, kind: str | None = None) -> list[Registered]:
        """Every plugin that loads, or every one of a kind, in order of kind and name."""
        self._load(lambda entry: kind is None or entry.startswith(f"{kind}."))
        found = [item for item in self._loaded if kind in (None, item.plugin.kind)]
        return sorted(found, key=lambda item: (KINDS.index(item.plugin.kind), item.plugin.name))

    def _load(self, wanted: Callable[[str], bool]) -> None:
        for entry in list(self._waiting):
            kind, dot, _ = entry.name.partition(".")
            if dot and kind in KINDS and not wanted(entry.name):
                continue
            self._waiting.remove(entry)
            try:
                self._register(entry.load(), entry.value, entry.package, entry.version)
            except (Exception, SystemExit) as error:
                cause = f"{type(error).__name__}: {error}"
                if "binary incompatibility" in cause:
                    cause = "it was compiled for another version of ssplan; rebuild it"
                message = (
                    f"the plugin '{entry.name}' of the package '{entry.package}' failed to load: {cause}"
                )
                self._failures[entry.name] = message
                log.warning(message)

    def _register(self, module: object, name: str, package: str, version: str | None) -> None:
        if self._manager.is_registered(module):
            return
        self._packages.add(package)
        try:
            self._manager.register(module, name)
            plugins = self._declared_by(module)
        except BaseException:
            if self._manager.is_registered(module):
                self._manager.unregister(module)
            raise
        self._loaded += [Registered(plugin, package, version) for plugin in plugins]
        for caller in self._manager.get_hookcallers(module) or ():
            for implementation in caller.get_hookimpls():
                if implementation.plugin is module and not (
                    implementation.wrapper or implementation.hookwrapper
                ):
                    named = blaming(f"hook {caller.name} of", package)(implementation.function)
                    implementation.function = named  # type: ignore[misc]

    def _declared_by(self, module: object) -> list[Plugin]:
        declarations = [item for item in self.hook.ssplan_plugins.get_hookimpls() if item.plugin is module]
        if not declarations and hasattr(module, "ssplan_plugins"):
            raise TypeError("ssplan_plugins must be marked with @ssplan.hookimpl")
        plugins = [plugin for declaration in declarations for plugin in declaration.function()]
        for plugin in plugins:
            if not isinstance(plugin, Plugin):
                raise TypeError("ssplan_plugins must return a list of Plugin objects")
            if plugin.options is not None:
                # A faulty options class must fail here, and not in everybody's help.
                option_types(plugin)
                plugin.options()
        return plugins
