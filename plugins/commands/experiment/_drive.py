"""Feeds an experiment's unfinished runs to a cluster, and stores each result as it arrives."""

import itertools
import queue
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Final

import click
from rich import progress
from rich.console import Console

from ssplan.errors import SsplanError
from ssplan.plugins.commands.experiment import _cluster, _store, _worker
from ssplan.plugins.commands.experiment._plan import Plan

_SECONDS_BETWEEN_LINES: Final = 30
_SECONDS_BETWEEN_COUNTS: Final = 2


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
            with _cluster.connected(cluster, folder) as client, _progress(console, counts, plan.size) as show:
                for key, result in _results(client, plan, store.unfinished(), show):
                    counts[result["status"]] += store.add(key, result)
    click.echo(f"{_many(plan.size, 'run')}: {_by_status(counts)}")
    if any(counts[status] for status in _store.FAILURES):
        console.print("The report gives the cause of each failed run, and --retry repeats them.")


def _results(
    client: Any, plan: Plan, runs: Iterator[tuple[int, str]], show: Callable[[int], None]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Keeps a few runs for each worker at the scheduler, so that memory does not grow with the grid."""
    name = uuid.uuid4().hex
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    submitted: dict[Any, str] = {}
    threads, next_count = 0, 0.0
    while True:
        if time.monotonic() >= next_count:
            threads, next_count = _threads(client), time.monotonic() + _SECONDS_BETWEEN_COUNTS
        for position, key in itertools.islice(runs, max(0, 4 * threads + 4 - len(submitted))):
            task = (f"ssplan-{name}", position)
            future = client.submit(_worker.perform, plan.job(position), name, key=task, priority=-position)
            submitted[future] = key
            future.add_done_callback(finished.put)
        show(threads)
        if not submitted:
            return
        try:
            future = finished.get(timeout=1)
            result = _outcome(future)
        except queue.Empty:
            continue
        if result is None:
            future.add_done_callback(finished.put)
            continue
        yield submitted.pop(future), result
        future.release()


def _threads(client: Any) -> int:
    try:
        return int(sum(client.nthreads().values()))
    except Exception as error:  # Dask raises a bare Exception once it has given up on the scheduler.
        raise _stopped("the connection to the scheduler was lost") from error


def _outcome(future: Any) -> dict[str, Any] | None:
    """The run's result, or None if its worker was lost with it, in which case Dask repeats the run."""
    from distributed import KilledWorker

    try:
        return dict(future.result(timeout=10))
    except KilledWorker:
        return {"status": "killed", "message": "several workers in a row were lost during this run"}
    except TimeoutError:
        return None
    except SsplanError:
        raise
    except Exception as error:
        raise _stopped(f"the cluster failed: {type(error).__name__}: {error}") from error


def _stopped(cause: str) -> SsplanError:
    return SsplanError(f"{cause.rstrip('.')}. The stored runs are safe, and the same command resumes")


@contextmanager
def _progress(console: Console, counts: Counter[str], total: int) -> Iterator[Callable[[int], None]]:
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

    def show(threads: int) -> None:
        nonlocal next_line
        text = _by_status(counts) + ("" if threads else " (waiting for a worker)")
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
