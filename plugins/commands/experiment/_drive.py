"""Has a cluster perform an experiment's unfinished runs, and stores each result as it arrives."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Final

import click
from rich import progress
from rich.console import Console

from ssplan.plugins.commands.experiment import _cluster, _store
from ssplan.plugins.commands.experiment._feed import Feed
from ssplan.plugins.commands.experiment._plan import Plan

_SECONDS_BETWEEN_LINES: Final = 30


def describe(plan: Plan, folder: Path | None, retry: bool) -> None:
    """Counts the runs, and changes nothing."""
    click.echo(_size(plan))
    for configuration in plan.experiment.configurations:
        click.echo(f"  {configuration.name}")
    if folder is not None:
        with _store.reading(folder) as store:
            statuses = Counter(store.status_of(run.key) for run in plan.runs()) if store else Counter()
        stored = sum(
            n for status, n in statuses.items() if status and not (retry and status in _store.FAILURES)
        )
        click.echo(f"{stored} stored, {plan.size - stored} to run")


def conduct(plan: Plan, folder: Path, cluster: _cluster.Choice, *, retry: bool, quiet: bool) -> None:
    """Performs the runs that the folder does not hold yet."""
    console = Console(stderr=True, quiet=quiet, markup=False, emoji=False, highlight=False, soft_wrap=True)
    with _store.writing(
        folder, lambda: console.print(f"Waiting for another experiment in {folder} to end.")
    ) as store:
        console.print(_size(plan))
        if dropped := store.set_plan(plan.runs(), plan.outline()):
            console.print(
                "The experiment's inputs, settings or code have changed. Kept, but left out of the report: "
                f"{_many(dropped, 'earlier result')}."
            )
        if retry:
            store.forget_failures()
        counts = store.counts()
        console.print(f"{counts.total()} stored, {plan.size - counts.total()} to run")
        if counts.total() < plan.size:
            with (
                _cluster.connected(cluster, folder, console.print) as (client, jobs),
                _progress(console, counts, plan.size) as show,
            ):
                feed = Feed(client, plan, jobs)
                for key, result in feed.results(store.unfinished(), plan.size - counts.total(), show):
                    counts[result["status"]] += store.add(key, result)
    click.echo(f"{_many(plan.size, 'run')}: {_by_status(counts)}")
    if any(counts[status] for status in _store.FAILURES):
        console.print("The report gives the cause of each failed run, and --retry repeats them.")


@contextmanager
def _progress(console: Console, counts: Counter[str], total: int) -> Iterator[Callable[[str], None]]:
    """A bar on a terminal; elsewhere, as in a log, a line now and then."""
    columns = (
        progress.BarColumn(bar_width=24),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    bar = progress.Progress(*columns, console=console, transient=True, refresh_per_second=2)
    task = bar.add_task("", total=total, completed=counts.total())
    next_line = time.monotonic() + _SECONDS_BETWEEN_LINES

    def show(remark: str) -> None:
        nonlocal next_line
        text = _by_status(counts) + remark
        bar.update(task, completed=counts.total(), description=text)
        if not console.is_terminal and time.monotonic() >= next_line:
            next_line = time.monotonic() + _SECONDS_BETWEEN_LINES
            console.print(f"{counts.total()}/{total} {text}")

    if console.is_terminal:
        with bar:
            yield show
    else:
        yield show


def _size(plan: Plan) -> str:
    factors = (
        _many(len(plan.experiment.configurations), "configuration"),
        _many(len(plan.problems), "problem"),
        _many(len(plan.experiment.seeds), "seed"),
    )
    return f"{_many(plan.size, 'run')}: {' x '.join(factors)}"


def _many(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _by_status(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {status}" for status, count in counts.most_common())
