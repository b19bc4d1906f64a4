"""Has pluggy check and call the hooks of plugins' modules."""

import traceback
import types
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pluggy

from ssplan import hooks, log
from ssplan.errors import PluginError, SsplanError, suggestion
from ssplan.options import option_types, parse_setting
from ssplan.plugin import Plugin, Setting

_HOOKS = [name for name in vars(hooks) if name.startswith("ssplan_")]


class _Manager(pluggy.PluginManager):
    def parse_hookimpl_opts(self, plugin: object, name: str) -> Any:
        # pluggy's careful look at every name of a module would cost more than solving a small task.
        if type(plugin) is types.ModuleType and name in vars(plugin):
            found = vars(plugin)[name]
            if not (callable(found) and hasattr(found, "ssplan_impl")):
                return None
        return super().parse_hookimpl_opts(plugin, name)


class HookCalls:
    def __init__(self) -> None:
        self.manager = _Manager("ssplan")
        self.manager.add_hookspecs(hooks)
        self._packages: dict[str, str] = {}
        """By the name under which a module is registered."""
        self.manager.add_hookcall_monitoring(lambda *_: None, partial(_blame, self._packages))
        # pluggy repeats a historic call for each module that it registers later.
        self._plugins: list[Any] = []
        self._settings: list[Any] = []
        self.manager.hook.ssplan_plugins.call_historic(self._plugins.extend)
        self.manager.hook.ssplan_settings.call_historic(self._settings.extend)

    def register(self, module: object, package: str | None = None) -> tuple[list[Plugin], list[Setting]]:
        """Returns what the module declares. One with any fault is left out as a whole."""
        if self.manager.is_registered(module):
            return [], []
        name = str(id(module))
        try:
            self.manager.register(module, name)
            self._check_hooks(module)
            _check_declarations(self._plugins, self._settings)
            if package is not None:
                self._packages[name] = package
            return list(self._plugins), list(self._settings)
        except BaseException:
            if self.manager.is_registered(module):
                self.manager.unregister(module)
            raise
        finally:
            self._plugins.clear()
            self._settings.clear()

    def _check_hooks(self, module: object) -> None:
        implemented = [caller.name for caller in self.manager.get_hookcallers(module) or ()]
        try:
            self.manager.check_pending()
        except pluggy.PluginValidationError:
            name = next(name for name in implemented if name not in _HOOKS)
            hint = suggestion(name, _HOOKS) or f" The hooks are: {', '.join(_HOOKS)}."
            raise PluginError(f"there is no hook '{name}'.{hint}") from None
        for name in _HOOKS:
            if hasattr(module, name) and name not in implemented:
                message = f"{name} must be marked with @ssplan.hookimpl"
                if getattr(self.manager.hook, name).is_historic():
                    raise TypeError(message)
                log.warning(f"{message}, or it is never called")


def _check_declarations(plugins: Sequence[Any], settings: Sequence[Any]) -> None:
    """A faulty declaration must fail here, and not in everybody's help."""
    if not all(isinstance(plugin, Plugin) for plugin in plugins):
        raise TypeError("ssplan_plugins must return a list of Plugin objects")
    if not all(isinstance(setting, Setting) for setting in settings):
        raise TypeError("ssplan_settings must return a list of Setting objects")
    for plugin in plugins:
        if plugin.options is not None:
            option_types(plugin)
            plugin.options()
    for setting in settings:
        parse_setting(setting, setting.default)


def _blame(
    packages: Mapping[str, str],
    outcome: pluggy.Result[Any],
    hook: str,
    implementations: Sequence[pluggy.HookImpl],
    _arguments: object,
) -> None:
    """Reports an unexpected exception as a fault of the package whose hook it came out of."""
    error = outcome.exception
    if not isinstance(error, Exception) or isinstance(error, SsplanError | MemoryError):
        return
    owners: dict[types.CodeType | None, str | None] = {
        getattr(item.function, "__code__", None): packages.get(item.plugin_name)
        for item in implementations
        if not (item.wrapper or item.hookwrapper)
    }
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if package := owners.get(frame.f_code):
            fault = PluginError(f"the hook {hook} of '{package}' failed: {type(error).__name__}: {error}")
            fault.__cause__ = error
            outcome.force_exception(fault)
            return
