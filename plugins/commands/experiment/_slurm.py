"""Keeps a number of Slurm jobs alive, each of which runs Dask workers.

dask-jobqueue starts the scheduler and writes the job script. The jobs are submitted and watched here,
because it never asks Slurm about one: it would miss a job that dies before it connects, and it does not
replace a job that has several workers.
"""

import contextlib
import inspect
import math
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Final

import attrs

from ssplan.errors import SsplanError, UsageError, suggestion
from ssplan.plugins.commands.experiment._extra import require

_RUNS_IN_A_JOB: Final = 4
"""The default wall time has room for so many runs at their limit, since the last one is cut off."""
_SECONDS_TO_START: Final = 300
_SECONDS_TO_RECONNECT: Final = 15
"""A job whose worker has died may start another."""
_SECONDS_OF_A_NEW_JOB: Final = 10
_MOST_SECONDS_BETWEEN_QUERIES: Final = 30
_MOST_SECONDS_BETWEEN_TRIES: Final = 300
_MOST_FAILURES: Final = 3
_LOG_KEPT: Final = 1000
_ENDED: Final = frozenset(
    ("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED")
) | {"TIMEOUT", "GONE"}
_TIME: Final = re.compile(r"(?:(\d+)-)?(\d+)(?::(\d+))?(?::(\d+))?")


@attrs.frozen(kw_only=True)
class Request:
    """A checked [slurm] table, with its defaults."""

    options: dict[str, Any]
    """Arguments for dask-jobqueue's `SLURMCluster`."""
    threads: int
    """The runs that a job performs at once."""
    seconds_with_room: float
    """The age up to which a job has time left for a whole run."""
    warnings: list[str]


def check(table: dict[str, Any], run_seconds: float | None, run_mb: float | None) -> Request:
    """`run_seconds` and `run_mb` are the most that a run may take, if that is limited."""
    jobqueue = _import_jobqueue()
    of_job = {*inspect.signature(jobqueue.core.Job).parameters, *inspect.signature(_job_class()).parameters}
    known = of_job | {*inspect.signature(jobqueue.JobQueueCluster).parameters}
    for key in table.keys() - known:
        raise UsageError(f"[slurm] has no setting '{key}'.{suggestion(key, known)}")
    if "memory" not in table:
        raise UsageError(
            '--slurm needs a [slurm] table that gives each job its memory, such as memory = "9GB"'
        )
    options = {"processes": 1, "cores": table.get("processes", 1), "security": True} | table
    options["n_workers"] = 0
    processes, cores = options["processes"], options["cores"]
    if not (type(processes) is type(cores) is int and 1 <= processes <= cores):
        raise UsageError("[slurm]: processes and cores must be whole numbers, with 1 <= processes <= cores")
    if not isinstance(options["security"], bool):
        raise UsageError("[slurm]: security must be true or false")

    def header() -> str:
        try:
            given = {key: options[key] for key in options.keys() & of_job - {"security", "log_directory"}}
            return str(_job_class()(**given).job_header)
        except (TypeError, ValueError) as error:
            raise UsageError(f"[slurm] has a value that does not fit its key: {error}") from None

    if "walltime" not in table and run_seconds is not None:
        minutes = math.ceil((_RUNS_IN_A_JOB * run_seconds + _SECONDS_TO_START) / 60)
        if 60 * minutes > _wall_seconds(header()):
            options["walltime"] = f"{minutes // 60:02}:{minutes % 60:02}:00"
    wall, threads = _wall_seconds(header()), cores // processes * processes
    if run_seconds is not None and wall <= run_seconds:
        raise UsageError(
            f"[slurm]: a job's wall time is {wall:g} s, but a run may take {run_seconds:g} s before it is "
            "stopped. Raise walltime, or lower time_limit"
        )
    return Request(
        options=options,
        threads=threads,
        seconds_with_room=max(wall / 2 if run_seconds is None else wall - run_seconds, _SECONDS_OF_A_NEW_JOB),
        warnings=list(_warnings(options, wall if run_seconds is None else math.inf, threads, run_mb)),
    )


def _warnings(options: dict[str, Any], cap: float, threads: int, run_mb: float | None) -> Iterator[str]:
    from dask.utils import parse_bytes

    if cap < math.inf:
        yield f"Some runs have no time_limit, so the jobs' wall time of {cap:g} s will kill a longer one."
    if run_mb and "job_mem" not in options and parse_bytes(options["memory"]) <= threads * run_mb * 2**20:
        yield (
            f"A job's memory, {options['memory']}, is not above memory_limit times its {threads} core(s), so "
            "Slurm may kill a run before its limit."
        )
    if not options["security"]:
        yield "With security = false, whoever can reach the scheduler's port can run code as you."


def _import_jobqueue() -> Any:
    """Importing it makes Ctrl-C exit with code 0."""
    require("dask_jobqueue")
    if "dask_jobqueue" not in sys.modules:
        handler = signal.getsignal(signal.SIGINT)
        try:
            import dask_jobqueue  # noqa: F401
        except SystemExit:
            raise KeyboardInterrupt from None
        finally:
            signal.signal(signal.SIGINT, handler)
    return sys.modules["dask_jobqueue"]


def _job_class() -> Any:
    return _import_jobqueue().slurm.SLURMJob


def _wall_seconds(header: str) -> float:
    """The time limit that sbatch reads from the environment, or else from the last directive with one."""
    directives = re.findall(r"(?:\s-t\s*|\s--time[= ]\s*)[\"']?([^\s\"']+)", header)
    text = os.environ.get("SBATCH_TIMELIMIT") or (directives or ["0"])[-1]
    if text.lower() in ("infinite", "unlimited", "-1"):
        return math.inf
    if (match := _TIME.fullmatch(text)) is None:
        raise UsageError(f"[slurm]: the wall time '{text}' is not in a form of Slurm's, as \"12:00:00\" is")
    days, *rest = match.groups()
    units = (3600, 60, 1) if days or rest[2] else (60, 1, 0)
    seconds = 86400 * int(days or 0) + sum(unit * int(n or 0) for unit, n in zip(units, rest, strict=True))
    return seconds or math.inf


@contextlib.contextmanager
def started(
    request: Request, count: int, folder: Path, scheduler_options: dict[str, Any], warn: Callable[[str], None]
) -> Iterator["Jobs"]:
    """A scheduler, and the keeper of its jobs. Those find their key in `folder`, and log there."""
    if shutil.which("sbatch") is None:
        raise UsageError("--slurm needs Slurm's sbatch on the PATH")
    options = dict(request.options)
    shared = _expanded(options.pop("shared_temp_directory", None)) or folder.absolute()
    logs = _expanded(options.pop("log_directory", None)) or shared / "slurm"
    logs.mkdir(parents=True, exist_ok=True)
    options["scheduler_options"] = scheduler_options | options.get("scheduler_options", {})
    with contextlib.ExitStack() as stack:
        if signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:  # A closed terminal must cancel the jobs too.
            signal.signal(signal.SIGHUP, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGHUP, signal.SIG_DFL)
        keys = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=".keys-", dir=shared)))
        options["security"] = _security(keys) if options["security"] else None
        cluster = stack.enter_context(_import_jobqueue().SLURMCluster(**options))
        jobs = Jobs(cluster, request, count, logs, warn)
        stack.callback(jobs.cancel)
        jobs.try_one()
        yield jobs


def _expanded(path: str | None) -> Path | None:
    return None if path is None else Path(os.path.expandvars(path)).expanduser().absolute()


def _security(folder: Path) -> Any:
    """A key for this cluster alone, in files that only this user can reach."""
    from distributed import Security

    temporary = Security.temporary()
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    key.write_text(temporary.tls_worker_key)
    certificate.write_text(temporary.tls_worker_cert)
    files = {
        f"tls_{role}_{part}": str(path)
        for role in ("client", "scheduler", "worker")
        for part, path in (("key", key), ("cert", certificate))
    }
    return Security(require_encryption=True, tls_ca_file=str(certificate), **files)


@attrs.define
class _Job:
    id: str
    log: Path
    connected_at: float | None = None
    last_seen: float = math.inf
    reason: str = ""
    """Why Slurm has not started it."""


class Jobs:
    def __init__(
        self, cluster: Any, request: Request, count: int, logs: Path, warn: Callable[[str], None]
    ) -> None:
        self.cluster = cluster
        self._request, self._count, self._logs, self._warn = request, count, logs, warn
        self._jobs: dict[str, _Job] = {}
        """By the name that their workers' names start with."""
        self._failures = 0
        """Since a job last connected."""
        self._next_try = self._last_query = self._last_change = 0.0
        self._squeue_works = True

    def try_one(self) -> None:
        trial = _call("sbatch", "--test-only", input=self._script("trial"))
        if trial.returncode:
            raise UsageError(f"Slurm refuses the job that [slurm] describes: {trial.stderr.strip()}")

    def tend(self, runs_left: int) -> None:
        """Replaces the jobs that have ended. It is called every few seconds."""
        now = time.monotonic()
        for worker in list(self.cluster.scheduler_info["workers"].values()):
            self._see(worker["name"], now)
        silent = {name: job for name, job in self._jobs.items() if not now <= job.last_seen < math.inf}
        states = self._states(list(silent.values()), now)
        for name, job in silent.items():
            state, job.reason = states.get(job.id, ("", job.reason))
            if state in _ENDED or now > job.last_seen + _SECONDS_TO_RECONNECT:
                del self._jobs[name]
                if state not in _ENDED:
                    _call("scancel", job.id)
                if job.connected_at is None:
                    others_work = any(other.connected_at for other in self._jobs.values())
                    self._fail(_early_end(job, state), now, hopeless=not others_work)
        wanted = min(self._count, math.ceil(runs_left / self._request.threads))
        while len(self._jobs) < wanted and now >= self._next_try:
            self._submit(now)

    def has_room(self, worker: str) -> bool:
        """Whether a run that this worker starts at this moment can end before the job's wall time."""
        now = time.monotonic()
        job = self._see(worker, now)
        return job is not None and now - (job.connected_at or now) <= self._request.seconds_with_room

    def waiting_for(self) -> str:
        reasons = sorted({job.reason for job in self._jobs.values()} - {"", "None"})
        return f"; Slurm says: {', '.join(reasons)}" if reasons else ""

    def cancel(self) -> None:
        if self._jobs:
            _call("scancel", *(job.id for job in self._jobs.values()))

    def _see(self, worker: object, now: float) -> _Job | None:
        if (job := self._jobs.get(str(worker).partition("-")[0])) is not None:
            if job.connected_at is None:
                job.connected_at, self._failures, self._next_try = now, 0, now
            job.last_seen = now
        return job

    def _states(self, jobs: list[_Job], now: float) -> dict[str, tuple[str, str]]:
        """Each job's state and its reason. Slurm's controller is asked less often the longer jobs wait."""
        pause = min((now - self._last_change) / 4, _MOST_SECONDS_BETWEEN_QUERIES)
        if not jobs or now < self._last_query + pause:
            return {}
        self._last_query, ids = now, [job.id for job in jobs]
        answer = _call("squeue", "--noheader", "--states=all", "--format=%i %T %r", f"--jobs={','.join(ids)}")
        if answer.returncode and "Invalid job id" not in answer.stderr:
            if self._squeue_works:
                self._warn(
                    f"squeue fails, so a job that dies early may go unnoticed: {answer.stderr.strip()}"
                )
            self._squeue_works = False
            return {}
        rows = ([*line.split(maxsplit=2), "", ""] for line in answer.stdout.splitlines())
        return dict.fromkeys(ids, ("GONE", "")) | {row[0]: (row[1], row[2]) for row in rows}

    def _submit(self, now: float) -> None:
        name = f"job{uuid.uuid4().hex[:8]}"
        with tempfile.NamedTemporaryFile("w", suffix=".sh", errors="surrogateescape") as script:
            script.write(self._script(name))
            script.flush()
            answer = _call("sbatch", script.name)
        if answer.returncode or (found := re.search(r"(?m)(?:batch job |^)(\d+)", answer.stdout)) is None:
            cause = f"Slurm refused a job: {answer.stderr.strip() or answer.stdout.strip()}"
            self._fail(cause, now, hopeless=not self._jobs)
        else:
            self._jobs[name], self._last_change = _Job(found[1], self._logs / f"{name}.log"), now

    def _fail(self, cause: str, now: float, *, hopeless: bool) -> None:
        self._failures += 1
        if hopeless and self._failures >= _MOST_FAILURES:
            raise SsplanError(
                f"{self._failures} Slurm jobs in a row failed to start. {cause}\n"
                "The stored runs are safe, and the same command resumes"
            )
        self._warn(cause)
        self._next_try = now + min(3 ** (self._failures - 1), _MOST_SECONDS_BETWEEN_TRIES)

    def _script(self, name: str) -> str:
        """dask-jobqueue quotes nothing, so the paths are added here."""
        import dask.config

        options, scheduler = dict(self.cluster.new_spec["options"]), self.cluster.scheduler
        arguments = ["--no-dashboard"]
        if (security := options.pop("security")) is not None:
            files = security.get_tls_config_for_role("worker")
            for part in ("ca_file", "cert", "key"):
                arguments += [f"--tls-{part.replace('_', '-')}", files[part]]
        if not (options.get("python") or dask.config.get(f"jobqueue.{options['config_name']}.python", None)):
            options["python"] = shlex.quote(sys.executable)
        if re.fullmatch(r"[^\"'`\\]* [^\"'`\\]*", options.get("local_directory", "")):
            options["local_directory"] = f'"{options["local_directory"]}"'  # Variables still expand.
        job = _job_class()(scheduler.contact_address or scheduler.address, name=name, **options)
        redirection = f"exec >{shlex.quote(str(self._logs / f'{name}.log'))} 2>&1 || exit"
        # The shell outlives SIGTERM, or Slurm could lose track of a worker that hangs as it closes.
        job.job_header = f"#SBATCH -o /dev/null\n{job.job_header}\n{redirection}\ntrap : TERM"
        return f"{job.job_script().rstrip()} {shlex.join(arguments)}\n"


def _early_end(job: _Job, state: str) -> str:
    start = f"Slurm job {job.id} ended{'' if state == 'GONE' else f' as {state}'} before it connected."
    try:
        end = job.log.read_text(errors="replace")[-_LOG_KEPT:].strip()
    except OSError:
        return f"{start} It wrote no log; can the nodes write to {job.log.parent}?"
    return f"{start} Its log, {job.log}, " + (f"ends:\n{end}" if end else "is empty.")


def _call(*command: str, input: str = "") -> "subprocess.CompletedProcess[str]":
    # These variables would filter squeue's answer.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("SQUEUE_")}
    try:
        return subprocess.run(
            command, input=input, env=environment, capture_output=True, text=True, errors="surrogateescape"
        )
    except OSError as error:
        return subprocess.CompletedProcess(command, 127, "", f"{command[0]}: {error.strerror}")
