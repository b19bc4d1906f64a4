"""`ssplan generate`: writes benchmark problems."""

import contextlib
from pathlib import Path
from typing import Final

import click

from ssplan.files import write_whole
from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.registry import Registry

_SUMMARY: Final = "Write a benchmark problem"
_MAX_SIZE: Final = 200


def _command(registry: Registry, options: None) -> click.Command:
    @click.group("generate", short_help=_SUMMARY)
    def generate() -> None:
        """Write a benchmark problem, with its domain, as one PPDDL file."""

    @generate.command()
    @click.option(
        "--size", type=click.IntRange(1, _MAX_SIZE), required=True, metavar="N", help="An edge has 2N roads."
    )
    @click.option(
        "--head-start",
        type=click.IntRange(min=0),
        default=0,
        metavar="D",
        help="Start D roads along the safe edge: from 0, the default and hardest, to 2N.",
    )
    @click.option(
        "--out",
        "-o",
        type=click.Path(dir_okay=False, path_type=Path),
        help="The file to write.  [default: standard output]",
    )
    def tireworld(size: int, head_start: int, out: Path | None) -> None:
        """Triangle Tire World with a head start."""
        from ssplan.plugins.commands.generate import _tireworld

        if head_start > 2 * size:
            raise click.BadParameter(f"it is at most {2 * size} for this size", param_hint="--head-start")
        text = f"{_tireworld.DOMAIN}\n{_tireworld.problem(size, head_start)}"
        if out is None:
            click.echo(text, nl=False)
        else:
            with contextlib.suppress(OSError):  # Writing the file reports the cause.
                out.parent.mkdir(parents=True, exist_ok=True)
            write_whole(out, [text])

    return generate


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    return [Plugin("command", "generate", _command, _SUMMARY)]
