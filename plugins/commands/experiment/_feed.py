"""Feeds runs to a Dask cluster, and tells a run that loses its workers from one that was only near them."""

import itertools
import queue
import time
import uuid
from collections.abc import Callable, Iterator
from typing import Any, Final

import attrs

from ssplan.errors import SsplanError
from ssplan.plugins.commands.experiment import _worker
from ssplan.plugins.commands.experiment._plan import Plan
from ssplan.plugins.commands.experiment._slurm import Jobs

_SECONDS_BETWEEN_COUNTS: Final = 1
_MOST_LOSSES: Final = 4
_SECONDS_OF_A_WAVE: Final = 60
"""Jobs that started together reach their wall time together."""
_KILLED: Final = {"status": "killed", "message": "several workers in a row were lost during this run"}


@attrs.define
class _Run:
    position: int
    key: str
    future: Any = None
    starts: int = 0
    """How often a worker began it, not counting a Slurm job that was too near its wall time."""


class Feed:
    """Keeps a few runs for each worker at the scheduler, so that memory does not grow with the grid.

    Dask blames a lost worker on every task that was queued there, so workers report the runs that they begin.
    """

    def __init__(self, client: Any, plan: Plan, jobs: Jobs | None) -> None:
        self._client, self._plan, self._jobs = client, plan, jobs
        self._name = uuid.uuid4().hex
        self._serial = itertools.count()
        self._runs: dict[int, _Run] = {}
        self._news: queue.SimpleQueue[tuple[int, Any]] = queue.SimpleQueue()
        """A run's position, with the name of a worker that began it or with its finished future."""
        self._first_loss: float | None = None
        """When Dask first gave up on a run since any run was begun."""

    def results(
        self, runs: Iterator[tuple[int, str]], count: int, show: Callable[[str], None]
    ) -> Iterator[tuple[str, dict[str, Any]]]:
        """The key and result of each run. There are at most `count`; `show` gets what is being waited for."""
        self._client.subscribe_topic(self._name, lambda event: self._news.put(tuple(event[1]["began"])))
        threads, next_count = 0, 0.0
        while True:
            if is_due := time.monotonic() >= next_count:
                threads, next_count = self._threads(), time.monotonic() + _SECONDS_BETWEEN_COUNTS
            for position, key in itertools.islice(runs, max(0, 4 * threads + 4 - len(self._runs))):
                self._runs[position] = _Run(position, key)
                self._submit(self._runs[position])
            if not self._runs:
                return
            if is_due and self._jobs:
                self._jobs.tend(count)
            show(
                "" if threads else f" (waiting for a worker{self._jobs.waiting_for() if self._jobs else ''})"
            )
            try:
                position, news = self._news.get(timeout=_SECONDS_BETWEEN_COUNTS)
            except queue.Empty:
                continue
            run = self._runs.get(position)
            if result := self._began(run, news) if isinstance(news, str) else self._ended(run, news):
                run = self._runs.pop(position)
                count -= 1
                yield run.key, result
                run.future.release()

    def _submit(self, run: _Run) -> None:
        position, task = run.position, (f"ssplan-{self._name}", next(self._serial))
        run.future = self._client.submit(
            _worker.announce_and_perform,
            self._plan.job(position),
            self._name,
            position,
            key=task,
            priority=-position,
        )
        self._await(run)

    def _await(self, run: _Run) -> None:
        run.future.add_done_callback(lambda future: self._news.put((run.position, future)))

    def _began(self, run: _Run | None, worker: str) -> dict[str, Any] | None:
        self._first_loss = None
        has_room = self._jobs is None or self._jobs.has_room(worker)
        if run is None:
            return None
        run.starts += has_room
        # Dask repeats a run without end if its workers leave in good order, as they may at a wall time.
        return _KILLED if run.starts > _MOST_LOSSES else None

    def _ended(self, run: _Run | None, future: Any) -> dict[str, Any] | None:
        """None if the run is being repeated."""
        from distributed import KilledWorker

        if run is None:
            return None
        try:
            return dict(future.result(timeout=10))
        except KilledWorker:
            if run.starts >= _MOST_LOSSES:
                return _KILLED
            self._first_loss = self._first_loss or time.monotonic()
            if time.monotonic() > self._first_loss + _SECONDS_OF_A_WAVE:
                raise _stopped("workers keep being lost before they begin a run") from None
            future.release()
            self._submit(run)
        except TimeoutError:  # The worker was lost with the result.
            self._await(run)
        except SsplanError:
            raise
        except Exception as error:
            raise _stopped(f"the cluster failed: {type(error).__name__}: {error}") from error
        return None

    def _threads(self) -> int:
        try:
            return int(sum(self._client.nthreads().values()))
        except Exception as error:  # Dask raises a bare Exception once it has given up on the scheduler.
            raise _stopped("the connection to the scheduler was lost") from error


def _stopped(cause: str) -> SsplanError:
    return SsplanError(f"{cause.rstrip('.')}. The stored runs are safe, and the same command resumes")
