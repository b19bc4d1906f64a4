"""`ssplan plugins`."""

import json
import sys
from contextlib import redirect_stdout

import click

from ssplan.hooks import hookimpl
from ssplan.plugin import KINDS, Plugin
from ssplan.plugins.commands._catalogue import describe, write_kind
from ssplan.plugins.commands.invocation import Invocation


@click.command()
@click.argument("kind", type=click.Choice(KINDS), required=False, metavar="[KIND]")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list.")
@click.pass_obj
def _plugins(invocation: Invocation, kind: str | None, as_json: bool) -> None:
    """Lists the installed plugins, or those of one KIND, with their options and defaults.

    A plugin takes its options after its name: --heuristic pdb:size=3.
    """
    with redirect_stdout(sys.stderr):
        found = invocation.registry.all(kind)
    if as_json:
        click.echo(json.dumps([describe(item) for item in found], indent=2))
        return
    formatter = click.HelpFormatter(max_width=110)
    for listed in [kind] if kind else KINDS:
        write_kind(invocation.registry, listed, formatter)
    click.echo(formatter.getvalue(), nl=False)


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    return [Plugin("command", "plugins", lambda *_: _plugins, "List the plugins and their options.")]
