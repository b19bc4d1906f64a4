"""Opens a Dask client: on a local cluster, an existing scheduler or Slurm."""

import logging
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Final

import attrs

from ssplan.errors import SsplanError, UsageError
from ssplan.plugins.commands.experiment import _slurm
from ssplan.plugins.commands.experiment._extra import require

_LOOPBACK: Final = "127.0.0.1"
_NO_DASHBOARD: Final = {"dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"}
_DASK_CONFIG: Final = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # The workers only wait for other processes, so there is nothing in them to profile.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
}


@attrs.frozen
class Choice:
    jobs: int
    scheduler: str | None = None
    slurm: _slurm.Request | None = None


@contextmanager
def connected(
    choice: Choice, folder: Path, warn: Callable[[str], None]
) -> Iterator[tuple[Any, _slurm.Jobs | None]]:
    """A `distributed.Client`, and the keeper of the Slurm jobs, if there are any."""
    require("distributed", "cryptography")
    import dask.config
    import distributed

    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_DASK_CONFIG))
        target: Any = choice.scheduler
        jobs = None
        try:
            if choice.slurm is not None:
                jobs = stack.enter_context(
                    _slurm.started(choice.slurm, choice.jobs, folder, _NO_DASHBOARD, warn)
                )
                target = jobs.cluster
            elif target is None:
                scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="ssplan-"))
                target = stack.enter_context(_local(choice.jobs, scratch))
            client = stack.enter_context(distributed.Client(target, set_as_default=False))
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            what = f"reach the scheduler {choice.scheduler}" if choice.scheduler else "start the cluster"
            raise (UsageError if choice.scheduler else SsplanError)(f"cannot {what}: {error}") from error
        yield client, jobs


def _local(jobs: int, scratch: str) -> Any:
    from distributed import LocalCluster

    # Each run is a process of its own, so the workers can be threads of this one.
    return LocalCluster(
        n_workers=jobs,
        threads_per_worker=1,
        processes=False,
        host=_LOOPBACK,
        protocol="tls://",
        security=True,  # A key for this cluster alone keeps out the machine's other users.
        scheduler_kwargs=_NO_DASHBOARD,
        dashboard_address=None,
        memory_limit=0,
        local_directory=scratch,
        silence_logs=logging.CRITICAL,
    )
