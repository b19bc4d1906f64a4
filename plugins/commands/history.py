"""`ssplan history` and `ssplan rerun`."""

import json
import shlex
from contextlib import chdir
from itertools import islice
from pathlib import Path
from typing import Any

import click

from ssplan import log
from ssplan.errors import UsageError
from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.commands import _database
from ssplan.plugins.commands._dispatch import run_arguments
from ssplan.plugins.commands._journal import input_digest
from ssplan.plugins.commands.invocation import Invocation
from ssplan.registry import installed_version

_LISTED = 20


@click.command()
@click.argument("number", type=int, required=False, metavar="[ID]")
@click.option("--command", metavar="NAME", help="Only this command.")
@click.option("--status", metavar="STATUS", help="Only this status, such as solved, time-limit or error.")
@click.option("--match", metavar="TEXT", help="Only those with this text in the command line or an input.")
@click.option(
    "--limit",
    type=click.IntRange(0, 2**62),
    metavar="N",
    help=f"At most this many; {_LISTED} without --json.",
)
@click.option("--clear", is_flag=True, help="Forget every entry.")
@click.option("--json", "as_json", is_flag=True, help="Print whole entries as JSON.")
def _history(
    number: int | None, match: str | None, limit: int | None, clear: bool, as_json: bool, **wanted: Any
) -> None:
    """Lists the logged invocations, newest first, or shows the one with this ID.

    SSPLAN_HOME moves the folder that holds the history, and SSPLAN_HISTORY=off switches it off.
    """
    if clear:
        if any(value is not None for value in (number, match, limit, *wanted.values())):
            raise UsageError("--clear forgets every entry, and takes no ID and no filter")
        _database.clear()
    if number is not None:
        click.echo(json.dumps(_entry(number), indent=None if as_json else 2))
        return
    found = (
        entry
        for entry in _database.entries(**wanted)
        if (match or "").lower() in " ".join([*entry["arguments"], *entry["inputs"]]).lower()
    )
    listed = list(islice(found, _LISTED if limit is None and not as_json else limit))
    if as_json:
        click.echo(json.dumps(listed))
    else:
        heading = f"{'ID':>5}  {'Started':<20}  {'Status':<12}  {'Value':>10}  Command"
        click.echo("\n".join([heading, *map(_line, listed)]) if listed else "There are no entries.")


def _line(entry: dict[str, Any]) -> str:
    value = (entry["result"] or {}).get("value")
    shown = f"{value:.6g}" if isinstance(value, int | float) else ""
    words = [word if word.isprintable() else ascii(word)[1:-1] for word in entry["arguments"]]
    return f"{entry['id']:>5}  {entry['started']}  {entry['status']:<12}  {shown:>10}  {shlex.join(words)}"


def _entry(number: int) -> dict[str, Any]:
    if (entry := _database.entry(number)) is None:
        raise UsageError(f"the history has no entry {number}; 'ssplan history' lists them")
    return entry


@click.command()
@click.argument("number", type=int, metavar="ID")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.pass_obj
def _rerun(invocation: Invocation, /, number: int, as_json: bool) -> int:
    """Repeats a logged invocation, in its folder and with its resolved settings.

    It warns if an input file or the version of a package has changed since. Like the first run, it writes
    the files that the command line names.
    """
    entry = _entry(number)
    if entry["command"] == "rerun":
        raise UsageError(f"entry {number} is a rerun that never started, so there is nothing to repeat")
    arguments = (entry["repeats"] or entry)["arguments"]
    invocation.repeats = {"id": number, "arguments": arguments, "settings": entry["settings"]}
    _warn_of_changes(entry)
    invocation.directory = Path(entry["directory"])
    if not invocation.directory.is_dir():
        log.warning(f"the folder {invocation.directory} is gone; running in this one")
        invocation.directory = Path.cwd()
    end = arguments.index("--") if "--" in arguments else len(arguments)
    options = [word for word in arguments[:end] if word != "--json"] + ["--json"] * as_json
    with chdir(invocation.directory):
        return run_arguments(invocation, options + arguments[end:])


def _warn_of_changes(entry: dict[str, Any]) -> None:
    for path, before in entry["inputs"].items():
        now = input_digest(Path(path), entry["exit_code"])
        # An entry may hold the hash of a file that is too large to be hashed here.
        if now != before and not (now and "bytes" in now and "bytes" not in before):
            log.warning(f"{path} {'has changed' if now else 'is gone'} since run {entry['id']}")
    for package, before in entry["versions"].items():
        if (now := installed_version(package)) != before:
            log.warning(f"{package} has changed since run {entry['id']}, from version {before} to {now}")


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    return [
        Plugin("command", "history", lambda *_: _history, "List, show or clear the logged invocations."),
        Plugin("command", "rerun", lambda *_: _rerun, "Repeat a logged invocation."),
    ]
