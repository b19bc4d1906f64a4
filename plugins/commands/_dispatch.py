"""Finds the command that the arguments name, runs it, and turns what happens into an exit code."""

import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from ssplan import log
from ssplan.errors import PluginError, SsplanError, Stopped, UsageError, blaming
from ssplan.options import parse_options
from ssplan.plugins.commands import _journal, _logging
from ssplan.plugins.commands._settings import SettingOption, add_plugins_settings
from ssplan.plugins.commands.invocation import Invocation
from ssplan.result import EXIT_CODES

_HELP = """Optimal policies for stochastic shortest path problems, with checked bounds.

\b
Start with:
  ssplan solve DOMAIN.pddl PROBLEM.pddl --policy policy.json
  ssplan simulate DOMAIN.pddl PROBLEM.pddl --policy policy.json
"""
_EXIT_CODES = """\b
Exit codes:
  0 solved          22 memory limit    31 bad input file         36 bad usage
  11 unsolvable     23 time limit      32 internal or plugin error
  12 improper       130 interrupted    34 unsupported feature
"""


def dispatch(invocation: Invocation) -> int:
    """Runs a command line to its end, history included."""
    _logging.configure(invocation)
    code, message = _outcome(invocation)
    if message is not None:
        log.error(str(message))
    _journal.record(invocation, code, message)
    return code


def run_arguments(invocation: Invocation, arguments: list[str]) -> int:
    """Runs a command line within an invocation, and lets errors pass."""
    group = Commands(invocation)
    code = group.main(arguments, prog_name="ssplan", standalone_mode=False, obj=invocation)
    return code if type(code) is int else 0


def _outcome(invocation: Invocation) -> tuple[int, str | None]:
    try:
        return run_arguments(invocation, invocation.arguments), None
    except click.exceptions.NoArgsIsHelpError as error:
        invocation.keep_history = False
        error.show()
        return UsageError.exit_code, None
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        hint = f" See '{context.command_path} --help'." if context else ""
        return UsageError.exit_code, error.format_message() + hint
    except (KeyboardInterrupt, click.Abort):
        return EXIT_CODES["interrupted"], "interrupted"
    except Stopped as stop:
        return EXIT_CODES[stop.status], f"stopped: {stop.status}"
    except MemoryError:
        return EXIT_CODES["memory-limit"], "out of memory"
    except SystemExit as exit:
        return (exit.code or 0, None) if isinstance(exit.code, int | None) else (1, exit.code)
    except Exception as error:
        return _explain(invocation, error)


def _explain(invocation: Invocation, error: Exception) -> tuple[int, str]:
    if invocation.debug:
        import traceback

        traceback.print_exception(error, file=sys.stderr)
    hint = "" if invocation.debug else " (--debug shows where)"
    if isinstance(error, SsplanError):
        return error.exit_code, str(error) + (hint if error.__cause__ else "")
    culprit = f"the command '{invocation.command}'" if invocation.command else "ssplan"
    return PluginError.exit_code, f"{culprit} failed: {type(error).__name__}: {error}{hint}"


class Commands(click.Group):
    """Imports only the command that is asked for."""

    def __init__(self, invocation: Invocation) -> None:
        version = click.Option(
            ["--version"], is_flag=True, expose_value=False, callback=_show_version, help="Show the version."
        )
        super().__init__("ssplan", help=_HELP, epilog=_EXIT_CODES, params=[version])
        self._invocation = invocation
        _add_shared_options(self, invocation)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(dict.fromkeys(item.plugin.name for item in self._invocation.registry.all("command")))

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        plugins = [item.plugin for item in self._invocation.registry.all("command")]
        with formatter.section("Commands"):
            formatter.write_dl([(plugin.name, plugin.summary) for plugin in plugins])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        registry = self._invocation.registry
        if cmd_name.startswith("-") or (ctx.resilient_parsing and cmd_name not in registry.names("command")):
            return None
        # What a plugin prints as it loads must not end up in the output of --json.
        with redirect_stdout(sys.stderr):
            plugin = registry.find("command", cmd_name).plugin
        self._invocation.command = cmd_name
        with blaming("command", cmd_name):
            command = plugin.factory(registry, parse_options(plugin, {}))
        if not isinstance(command, click.Command):
            raise PluginError(f"the command '{cmd_name}' is no click.Command")
        command.name, command.short_help = cmd_name, command.short_help or plugin.summary
        _add_shared_options(command, self._invocation)
        add_plugins_settings(command, registry)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Options that a `--plugin` file declares must be known before the command's arguments are parsed."""
        name, command, rest = super().resolve_command(ctx, args)
        if command is None or ctx.resilient_parsing:
            return name, command, rest
        known = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)}
        words = [part for word in rest for part in (word.split("=", 1) if word.startswith("--") else [word])]
        wants_more = any(
            word in ("-h", "--help") or (word[:2] == "--" and word not in known) for word in words
        )
        if wants_more and any(isinstance(option, SettingOption) for option in command.params):
            _load_files(
                self._invocation, [Path(file) for flag, file in pairwise(words) if flag == "--plugin"]
            )
            add_plugins_settings(command, self._invocation.registry)
        return name, command, rest


def _load_files(invocation: Invocation, paths: Iterable[Path]) -> None:
    for path in paths:
        if path not in invocation.plugin_files:
            invocation.plugin_files.append(path)
        with redirect_stdout(sys.stderr):
            invocation.registry.load_file(path)


def _show_version(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted and not context.resilient_parsing:
        import ssplan

        click.echo(f"ssplan {ssplan.__version__}")
        context.exit()


class _SharedOption(click.Option):
    pass


def _add_shared_options(command: click.Command, invocation: Invocation) -> None:
    """Gives a command the options that all have, except those whose names it uses itself."""
    command.params = [parameter for parameter in command.params if not isinstance(parameter, _SharedOption)]
    taken = {name for parameter in command.params for name in parameter.opts}

    def add(names: str, action: Any, help: str, **details: Any) -> None:
        def callback(context: click.Context, _: click.Parameter, value: Any) -> None:
            if value and not context.resilient_parsing:
                action(context, value)

        if taken.isdisjoint(names.split()):
            details = details or {"is_flag": True}
            # Help comes last, so that it lists the plugins of every --plugin.
            eager = names != "-h --help"
            option = _SharedOption(
                names.split(), expose_value=False, is_eager=eager, callback=callback, help=help, **details
            )
            command.params.append(option)

    def setting(name: str, fixed: Any = None) -> Any:
        def action(_: click.Context, value: Any) -> None:
            setattr(invocation, name, value if fixed is None else fixed)
            _logging.configure(invocation)

        return action

    def load(_: click.Context, paths: tuple[Path, ...]) -> None:
        _load_files(invocation, paths)

    def show_help(context: click.Context, _: bool) -> None:
        invocation.keep_history = False
        click.echo(context.get_help())
        context.exit()

    file = {"type": click.Path(path_type=Path, readable=False), "metavar": "FILE"}
    add("--plugin", load, "Load the plugins of a Python file. May be repeated.", multiple=True, **file)
    add("-v --verbose", setting("verbosity", 1), "Log details.")
    add("-q --quiet", setting("verbosity", -1), "Log only errors, and show no progress.")
    add("--log-file", setting("log_file"), "Append the log here; as JSON lines if it ends in .jsonl.", **file)
    add("--no-history", setting("keep_history", False), "Keep this run out of the history.")
    add("--debug", setting("debug"), "Show a traceback with an error.")
    add("-h --help", show_help, "Show this help.")
    for subcommand in getattr(command, "commands", {}).values():
        _add_shared_options(subcommand, invocation)
