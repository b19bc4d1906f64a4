"""Opens a Dask client: on a local cluster, an existing scheduler or Slurm."""

import inspect
import logging
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Final

import attrs

from ssplan.errors import SsplanError, UsageError, suggestion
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
    slurm: dict[str, Any] | None = None
    """Arguments for dask-jobqueue's `SLURMCluster`."""


def check_slurm(table: dict[str, Any]) -> None:
    require("dask_jobqueue")
    from dask_jobqueue.core import Job, JobQueueCluster
    from dask_jobqueue.slurm import SLURMJob

    known = {name for kind in (Job, SLURMJob, JobQueueCluster) for name in inspect.signature(kind).parameters}
    for key in table.keys() - known:
        raise UsageError(f"[slurm] has no setting '{key}'.{suggestion(key, known)}")
    if "memory" not in table:
        raise UsageError(
            '--slurm needs a [slurm] table that gives each job its memory, such as memory = "9GB"'
        )


@contextmanager
def connected(choice: Choice, folder: Path) -> Iterator[Any]:
    """A `distributed.Client`. Slurm jobs find their key in `folder`."""
    require("distributed", "cryptography")
    import dask.config
    import distributed

    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_DASK_CONFIG))
        target: Any = choice.scheduler
        try:
            if choice.slurm is not None:
                target = stack.enter_context(
                    _slurm({"shared_temp_directory": str(folder.absolute())} | choice.slurm)
                )
                _try_job(target.job_script())
                # Unlike a fixed size, this replaces the jobs that reach their wall time.
                target.adapt(minimum_jobs=choice.jobs, maximum_jobs=choice.jobs)
            elif target is None:
                scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="ssplan-"))
                target = stack.enter_context(_local(choice.jobs, scratch))
            client = stack.enter_context(distributed.Client(target, set_as_default=False))
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            what = f"reach the scheduler {choice.scheduler}" if choice.scheduler else "start the cluster"
            raise (UsageError if choice.scheduler else SsplanError)(f"cannot {what}: {error}") from error
        yield client


def _try_job(script: str) -> None:
    """Dask would submit a job that Slurm refuses again and again."""
    trial = subprocess.run(["sbatch", "--test-only"], input=script, capture_output=True, text=True)
    if trial.returncode:
        raise UsageError(f"Slurm refuses the job that [slurm] describes: {trial.stderr.strip()}")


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


def _slurm(table: dict[str, Any]) -> Any:
    if shutil.which("sbatch") is None:
        raise UsageError("--slurm needs Slurm's sbatch on the PATH")
    from dask_jobqueue.slurm import SLURMCluster

    options: dict[str, Any] = {"cores": 1, "processes": 1, "security": True} | table
    return SLURMCluster(**options | {"scheduler_options": _NO_DASHBOARD | table.get("scheduler_options", {})})
