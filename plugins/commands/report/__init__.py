"""`ssplan report`: turns an experiment's results into tables and plots."""

from pathlib import Path

import click

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.registry import Registry

_SUMMARY = "Write an experiment's tables and plots"


def _command(registry: Registry, options: None) -> click.Command:
    @click.command("report", short_help=_SUMMARY)
    @click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
    @click.option("--baseline", metavar="NAME", help="The configuration that the others are compared with.")
    @click.option(
        "--compare",
        "pairs",
        nargs=2,
        multiple=True,
        metavar="A B",
        help="Plot configuration A against B, instead of each against the baseline. Repeatable.",
    )
    @click.option(
        "--counter",
        "counters",
        multiple=True,
        metavar="NAME",
        help="Also plot this counter of results.csv, such as states or a plugin's own. Repeatable.",
    )
    def report(
        folder: Path, baseline: str | None, pairs: tuple[tuple[str, str], ...], counters: tuple[str, ...]
    ) -> None:
        """Write report.html, results.csv, properties, tables/*.tex and plots/*.pdf into DIR.

        DIR is the folder of an experiment, which need not have finished.
        """
        from ssplan.plugins.commands.experiment._extra import require

        require("pandas", "matplotlib", "jinja2")
        from ssplan.plugins.commands.report import _write

        for warning in _write.write_report(folder, baseline, pairs, counters):
            click.echo(f"warning: {warning}", err=True)
        click.echo(folder / "report.html")

    return report


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    return [Plugin("command", "report", _command, _SUMMARY)]
