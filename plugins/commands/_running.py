"""What the commands that work on a model share: limits, signals, progress and output."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ssplan.errors import UsageError
from ssplan.files import check_writable
from ssplan.monitor import Monitor
from ssplan.plugins.commands import _journal
from ssplan.plugins.commands._progress import ProgressDisplay
from ssplan.plugins.commands._settings import SettingOption
from ssplan.plugins.commands._watch import watched
from ssplan.plugins.commands.invocation import Invocation
from ssplan.result import EXIT_CODES, strict_json
from ssplan.settings import Settings

if TYPE_CHECKING:
    from ssplan.run import Run

_MODEL_SUFFIXES = (".pddl", ".ppddl", ".npz")


class ModelCommand(click.Command):
    """Its help lists the plugins that its options can choose."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from ssplan.plugins.commands._catalogue import write_kind

        for option in self.params:
            if isinstance(option, SettingOption) and option.setting.chooses:
                write_kind(ctx.obj.registry, option.setting.chooses, formatter)
        super().format_epilog(ctx, formatter)


@contextmanager
def supervised(
    invocation: Invocation, last_words: Callable[[str], object] | None = None
) -> Iterator[Monitor]:
    """Watches limits and signals, shows progress, and keeps what plugins print off standard output.

    `last_words(status)` prints what is known if the work cannot be stopped and the process has to end.
    """
    monitor = Monitor(whole_process=True)
    display = ProgressDisplay(quiet=invocation.verbosity < 0)
    invocation.registry.observe(display)
    monitor.listen(display.ssplan_progress)
    output = sys.stdout

    def abandon(status: str) -> int:
        display.close()
        with redirect_stdout(output):
            if last_words is None:
                click.echo(f"error: stopped: {status}", err=True)
            else:
                last_words(status)
        _journal.record(invocation, EXIT_CODES[status])
        return EXIT_CODES[status]

    try:
        with redirect_stdout(sys.stderr), watched(monitor, abandon):
            yield monitor
    finally:
        display.close()


def start_run(invocation: Invocation, settings: Settings, monitor: Monitor) -> "Run":
    from ssplan.run import Run

    if settings.problem is None:
        raise UsageError(f"no problem was given. See 'ssplan {invocation.command} --help'.")
    invocation.plugin_files += settings.plugin
    invocation.run = Run(settings, invocation.registry, monitor)
    return invocation.run


def check_destination(option: str, path: Path, inputs: Iterable[Path | None]) -> None:
    """Refuses to write where that would fail, or would destroy a model."""
    check_writable(path)
    if (
        path.resolve() in [item.resolve() for item in inputs if item]
        or path.suffix.lower() in _MODEL_SUFFIXES
    ):
        raise UsageError(f"{option} names the file to write, and {path} looks like an input")


def publish(invocation: Invocation, result: dict[str, Any], as_json: bool, text: Callable[[], str]) -> None:
    """Prints a command's result, and hands it to the history."""
    invocation.result = strict_json(result)
    click.echo(json.dumps(invocation.result, allow_nan=False) if as_json else text())


def table(rows: Iterable[tuple[str, Any]]) -> str:
    """Labelled lines. A row whose value is None is left out."""
    shown = {label: f"{value:.8g}" if isinstance(value, float) else value for label, value in rows}
    return "\n".join(f"{label:<21} {value}" for label, value in shown.items() if value is not None)
