"""A real Slurm of one node on loopback, and stand-ins for what would take a real one minutes."""

import contextlib
import errno
import getpass
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from experiments import finish, lay_out, start, started, stored, wait_until

from ssplan.errors import SsplanError, UsageError
from ssplan.plugins.commands.experiment import _feed, _slurm, _store

distributed = pytest.importorskip("distributed")

GRID = """problems = ["coin/*.pddl"]
seeds = [0, 3, 4]
time_limit = "30m"
heuristic = "mine:does=wait"
[slurm]
memory = "2GB"
nanny = false
worker_extra_args = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
scheduler_options = {host = "127.0.0.1"}
"""
OUT = "it's 100% $mine"
RUN = ("experiment", "grid.toml", "--out", OUT, "--plugin", "mine.py", "--slurm", "--jobs", 1)
PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch")
CONFIGURATION = """ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
KillWait=1
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=4096
PartitionName=short Nodes=node Default=YES MaxTime=3:00:00
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.split()


@pytest.fixture
def slurm(monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:/usr/sbin")
    if not all(map(shutil.which, PROGRAMS)):
        pytest.skip("needs Slurm and MUNGE")
    # The daemons listen on the address of the machine's name.
    if socket.gethostbyname(socket.gethostname()) != "127.0.0.1":
        pytest.skip("needs a host name that stands for 127.0.0.1")
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))  # A socket's path must be short.
        host, ports = socket.gethostname().partition(".")[0], [free_port(), free_port()]
        text = CONFIGURATION.format(host=host, ports=ports, user=getpass.getuser(), folder=folder)
        (folder / "slurm.conf").write_text(text)
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        folder.chmod(0o755)
        monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))

        def daemon(*command):
            process = stack.enter_context(subprocess.Popen(command))
            stack.callback(process.terminate)
            return process

        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "log", "seed")]
        munge = daemon("munged", "--foreground", f"--socket={folder}/munge.socket", *files)
        wait_until(lambda: (folder / "munge.socket").exists() or munge.poll() is not None)
        daemons = [munge, daemon("slurmctld", "-D"), daemon("slurmd", "-D", "-N", "node")]
        wait_until(lambda: any(each.poll() for each in daemons) or ask("sinfo", "-ho", "%T") == ["idle"])
        assert [each.poll() for each in daemons] == [None] * 3
        try:
            yield
        finally:
            ask("scancel", "--partition=short")
            wait_until(lambda: not ask("squeue", "-h"))


def test_a_real_slurm(slurm, tmp_path):
    lay_out(tmp_path, GRID)
    command = start(tmp_path, *RUN)
    try:
        wait_until(
            lambda: (stored(tmp_path / OUT) and len(started(tmp_path)) == 2) or command.poll() is not None
        )
        job, limit = ask("squeue", "-ho", "%i %l")
        assert limit == "2:18:00"
        ask("scancel", job)  # The job gets the same signals as at its wall time.
        wait_until(lambda: len(started(tmp_path)) == 3)
        assert ask("squeue", "-ho", "%i", "--states=running") not in ([], [job])
    finally:
        command.send_signal(signal.SIGINT)
        finish(command, 130)
    assert ask("squeue", "-h", "--states=pending,running") == []
    assert [(run.seed, result["value"]) for run, result in stored(tmp_path / OUT)] == [(0, pytest.approx(2))]
    assert json.loads(finish(start(tmp_path, "history", "--json")))[0]["status"] == "interrupted"
    assert sorted(path.name for path in (tmp_path / OUT).iterdir()) == [".lock", "runs.sqlite", "slurm"]


def check(run_seconds=None, run_mb=None, **table):
    return _slurm.check({"memory": "2GB"} | table, run_seconds, run_mb)


@pytest.mark.parametrize(
    ("table", "seconds"),
    [
        ({"walltime": "20"}, 1200),
        ({"walltime": 20}, 1200),
        ({"walltime": "20:05"}, 1205),
        ({"walltime": "01:20:05"}, 4805),
        ({"walltime": "1-2"}, 93600),
        ({"walltime": "1-2:03"}, 93780),
        ({"walltime": "9:00:00", "job_extra_directives": ["--time=10"]}, 600),
        ({"job_extra_directives": ["--time-min=1", "-t 10"]}, 600),
    ],
)
def test_the_wall_time_must_have_room_for_a_run(table, seconds):
    assert check(seconds - 100, **table).seconds_with_room == 100
    with pytest.raises(UsageError, match="Raise walltime"):
        check(seconds, **table)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"walltime": "2h"}, "form of Slurm's"),
        ({"security": "no"}, "true or false"),
        ({"processes": 3, "cores": 2}, "processes <= cores"),
        ({"memory": "much"}, "does not fit"),
        ({"quue": "short"}, "Did you mean 'queue'"),
    ],
)
def test_a_mistake_in_the_table_is_named(table, message):
    with pytest.raises(UsageError, match=message):
        check(**table)


def test_limits_that_slurm_would_reach_first_get_a_warning():
    assert check(60, 1000).warnings == check(walltime="UNLIMITED").warnings == []
    assert "memory_limit" in check(60, 1000, processes=2).warnings[0]
    assert "no time_limit" in check().warnings[0]


@pytest.fixture
def stand_ins(tmp_path, monkeypatch):
    """Starts a keeper whose jobs never run. The file `state` is what Slurm says of each."""
    programs = {
        "sbatch": '[ -e refuse ] && { echo "no such partition" >&2; exit 1; }\n'
        '[ "$1" = --test-only ] && exit\n'
        'cp "$1" job.sh; echo >> submitted; echo "Submitted batch job $(wc -l < submitted)"',
        "squeue": 'echo "$(wc -l < submitted) $(cat state)"',
        "scancel": 'echo "$@" >> cancelled',
    }
    for name, script in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    clock = SimpleNamespace(now=1000.0)
    monkeypatch.setattr(_slurm, "time", SimpleNamespace(monotonic=lambda: clock.now))

    @contextlib.contextmanager
    def keeper(**table):
        options = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
        with _slurm.started(check(60, **table), 1, tmp_path / OUT, options, print) as jobs:

            def tend(state, seconds=1):
                Path("state").write_text(state)
                clock.now += seconds
                jobs.tend(100)
                return len(Path("submitted").read_text())

            yield jobs, tend

    return keeper


def test_a_job_of_several_workers_is_replaced_and_the_last_is_cancelled(stand_ins):
    with stand_ins(processes=2, security=False) as (jobs, tend):
        assert tend("") == tend("PENDING Priority", 3600) == 1
        assert "Priority" in jobs.waiting_for()
        words = Path("job.sh").read_text().split()
        assert words[words.index("--nthreads") + 1] == "1" and "--tls-key" not in words
        worker = words[words.index("--name") + 1] + "-1"
        assert jobs.has_room(worker)
        assert tend("TIMEOUT TimeLimit", 1790) == 2
        assert not jobs.has_room(worker)
    assert Path("cancelled").read_text() == "2\n"


def test_jobs_that_die_before_they_connect_end_the_experiment_with_their_log(stand_ins):
    with stand_ins(python="no-such-python") as (_, tend), pytest.raises(SsplanError) as caught:
        for _ in range(9):
            tend("FAILED NonZeroExitCode", 10)
            subprocess.run(["bash", "job.sh"])
    assert caught.match(r"3 Slurm jobs in a row(?s:.*)as FAILED(?s:.*)no-such-python: command not found")


def test_a_job_that_slurm_refuses_is_an_error_at_once(stand_ins):
    Path("refuse").touch()
    with pytest.raises(UsageError, match="no such partition"), stand_ins():
        pass


class Client:
    """Loses four workers on each submission, of which `begun` began the run, until it has no more."""

    def __init__(self, begun):
        self.begun = iter(begun)

    def subscribe_topic(self, topic, handler):
        self.handler = handler

    def nthreads(self):
        return {"worker": 1}

    def submit(self, function, job, name, position, **options):
        begun = next(self.begun, None)
        for _ in range(begun or 0):
            self.handler((0, {"began": [position, "worker"]}))

        def result(timeout):
            if begun is not None:
                raise distributed.KilledWorker("run", None, 3)
            return {"status": "solved"}

        future = SimpleNamespace(result=result, release=list, add_done_callback=lambda call: call(future))
        return future


@pytest.mark.parametrize(
    ("begun", "has_room", "status"),
    [([0, 0, 3], True, "solved"), ([4], True, "killed"), ([2, 2], True, "killed"), ([4, 4], False, "solved")],
)
def test_a_run_is_blamed_only_for_workers_that_began_it_in_good_time(begun, has_room, status):
    jobs = SimpleNamespace(tend=int, has_room=lambda worker: has_room)
    feed = _feed.Feed(Client(begun), SimpleNamespace(job=int), jobs)
    assert [result["status"] for _, result in feed.results(iter([(0, "key")]), 1, str)] == [status]


def test_the_interrupt_handler_outlives_the_import(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("dask_jobqueue")]:
        monkeypatch.delitem(sys.modules, name)
    handler = signal.getsignal(signal.SIGINT)
    check()
    assert signal.getsignal(signal.SIGINT) is handler


def test_a_file_system_without_locks_gets_advice(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))

    monkeypatch.setattr("fcntl.flock", refuse)
    with (
        pytest.raises(SsplanError, match="Give --out a folder on a local disk"),
        _store.writing(tmp_path, print),
    ):
        pass
