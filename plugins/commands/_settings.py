"""The settings as command-line options."""

import typing
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import attrs
import click

from ssplan.errors import UsageError
from ssplan.plugin import Setting
from ssplan.plugins.commands.invocation import Invocation
from ssplan.registry import Registry
from ssplan.settings import Settings

FILE = click.Path(path_type=Path, readable=False)
MODEL_SETTINGS = ("dead_ends", "wrappers", "format", "time_limit", "memory_limit")


class SettingOption(click.Option):
    """Its value stays text, for `Settings` to convert, and is None or empty if it was not given."""

    def __init__(self, setting: Setting) -> None:
        self.setting, flag, default = setting, setting.flag, setting.default
        if setting.type is bool:
            super().__init__([f"{flag}/--no-{flag[2:]}"], default=None, help=setting.help)
            return
        shown = f"{default:g}" if isinstance(default, float) else default
        super().__init__(
            [flag],
            metavar=setting.metavar,
            help=setting.help + ("" if default in (None, (), {}) else f"  [default: {shown}]"),
            multiple=typing.get_origin(setting.type) in (tuple, dict),
            shell_complete=self._complete,
        )

    def _complete(self, context: click.Context, _: click.Parameter, typed: str) -> list[str]:
        kind, registry = self.setting.chooses, context.obj.registry
        if kind is None:
            words = typing.get_args(self.setting.type)
            return [word for word in words if isinstance(word, str) and word.startswith(typed)]
        before, plus, last = typed.rpartition("+")
        known = registry.names(kind)
        if ":" in last and (chosen := last.partition(":")[0]) in known:
            options = registry.find(kind, chosen).plugin.options
            known = [f"{chosen}:{option}=" for option in (attrs.fields_dict(options) if options else ())]
        return [before + plus + word for word in known if word.startswith(last)]


def parameters(names: Iterable[str]) -> list[click.Parameter]:
    """The model's files, an option for each of these settings, `--config` and `--json`."""
    declared = Settings.declared()
    return [
        click.Argument(["files"], nargs=-1, type=FILE, metavar="[DOMAIN] PROBLEM"),
        *(SettingOption(declared[name]) for name in names),
        click.Option(["--config"], type=FILE, metavar="FILE", help="A TOML file of settings; options win."),
        click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object and nothing else."),
    ]


def add_plugins_settings(command: click.Command, registry: Registry) -> None:
    """Puts each plugin's setting after the option that chooses its kind of plugin, if the command has one."""
    for setting in reversed(registry.settings().values()):
        kinds = {reader.partition(".")[0] for reader in setting.plugins}
        places = [
            place
            for place, option in enumerate(command.params)
            if isinstance(option, SettingOption) and (not kinds or option.setting.chooses in kinds)
        ]
        if places and not any(setting.flag in option.opts for option in command.params):
            command.params.insert(places[-1] + 1, SettingOption(setting))


def given_settings(invocation: Invocation, values: dict[str, Any]) -> dict[str, Any]:
    """What the command line and its config file say, or what the run that is being repeated had."""
    files, config = values["files"], values["config"]
    invocation.inputs = [*files, *([config] if config else [])]
    if invocation.repeats and invocation.repeats["settings"]:
        return dict(invocation.repeats["settings"])
    if len(files) > 2:
        raise UsageError(f"expected a problem, or a domain and a problem, not {len(files)} files")
    given: dict[str, Any] = {}
    if config:
        from ssplan.config import read_config

        given = read_config(config, invocation.registry)
    given |= dict(zip(("problem", "domain"), reversed(files), strict=False))
    declared = Settings.declared(invocation.registry)
    given |= {key: values[key] for key in declared if values.get(key) not in (None, ())}
    given["plugin"] = list(dict.fromkeys([*map(Path, given.get("plugin", ())), *invocation.plugin_files]))
    return given
