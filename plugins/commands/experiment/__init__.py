"""`ssplan experiment`: runs, or resumes, a grid of runs."""

import os
from pathlib import Path

import click

from ssplan import log
from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.commands.invocation import Invocation
from ssplan.registry import Registry

_SUMMARY = "Run or resume a grid of runs"


def _command(registry: Registry, options: None) -> click.Command:
    folder = click.Path(file_okay=False, path_type=Path)

    @click.command("experiment", short_help=_SUMMARY)
    @click.argument("file", type=click.Path(path_type=Path))
    @click.option("--out", type=folder, help="The folder that stores the results.")
    @click.option("--root", type=folder, help="Where the problems are.  [default: the folder of FILE]")
    @click.option(
        "--jobs",
        "-j",
        type=click.IntRange(min=1),
        help="The number of local workers, or of Slurm jobs.  [default: one for each core]",
    )
    @click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")
    @click.option("--slurm", is_flag=True, help="Run on Slurm, as the file's [slurm] table says.")
    @click.option("--retry", is_flag=True, help="Repeat the runs stored as error, crashed or killed.")
    @click.option("--dry-run", is_flag=True, help="Check the file and count the runs, but start nothing.")
    @click.pass_obj
    def experiment(
        invocation: Invocation,
        file: Path,
        out: Path | None,
        root: Path | None,
        jobs: int | None,
        scheduler: str | None,
        slurm: bool,
        retry: bool,
        dry_run: bool,
    ) -> None:
        """Run every configuration in FILE on every problem and seed.

        Each result is stored as it arrives, and the same command resumes an experiment that was stopped.
        """
        from ssplan.plugins.commands.experiment import _cluster, _drive, _file, _plan, _slurm

        if scheduler and (slurm or jobs):
            raise click.UsageError("--scheduler goes with neither --slurm nor --jobs")
        if out is None and not dry_run:
            raise click.UsageError("--out is needed, to name the folder for the results")
        described = _file.read(file, root, invocation.plugin_files)
        plan = _plan.Plan(described)
        request = _slurm.check(described.slurm, *plan.most_of_a_run()) if slurm else None
        for warning in request.warnings if request else ():
            log.warning(warning)
        if dry_run or out is None:
            _drive.describe(plan, out, retry)
            return
        cluster = _cluster.Choice(jobs or _cores(), scheduler, request)
        _drive.conduct(plan, out, cluster, retry=retry, quiet=invocation.verbosity < 0)

    return experiment


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    return [Plugin("command", "experiment", _command, _SUMMARY)]
