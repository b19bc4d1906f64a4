"""The command behind scripts/cross-check."""

import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import groupby
from pathlib import Path

import click
from generated import limits
from generated.tasks import draw_task
from generated.trials import RUNS_PER_TASK, draw_trial, execute, judge


def judge_run(task, seed, number, limited):
    return limits.judge(task, seed, number) if limited else judge(task, draw_trial(task, seed, number))


def judge_task(seed, runs, limited):
    started, task = time.process_time(), draw_task(seed)
    verdicts = [judge_run(task, seed, number, limited) for number in range(runs)]
    return task.graph.size, verdicts, time.process_time() - started


def show(seed, number, path, limited):
    drawn = task = draw_task(seed)
    task, trial = (
        limits.draw_trial(task, seed, number)[:2] if limited else (task, draw_trial(task, seed, number))
    )
    click.echo(
        f"{task.family} as {task.kind}, {task.graph.size:,} states, at most {trial.work:,} units of work"
    )
    click.echo(" ".join(f"--{key.replace('_', '-')} {value}" for key, value in trial.settings.items()))
    if not limited:
        click.echo(f"The optimum, as a cost, is between {task.graph.optimum(trial.criterion)}")
    if path is not None:
        task.save(path)
    result = execute(task, trial)[0]
    click.echo({key: item for key, item in result.to_json().items() if key != "config"})
    fault = judge_run(drawn, seed, number, limited).fault
    click.echo(fault or "The run is right.")
    return fault


@click.command()
@click.option("--runs", default=1000, show_default=True, help=f"There are {RUNS_PER_TASK} on each task.")
@click.option("--first", default=0, show_default=True, help="The seed of the first task.")
@click.option("--jobs", default=1, show_default=True, help="The number of processes.")
@click.option("--show", "shown", type=(int, int), metavar="TASK RUN", help="Repeat one run, and describe it.")
@click.option("--save", type=click.Path(path_type=Path), help="With --show, write the task to this file.")
@click.option("--limits", "limited", is_flag=True, help="Solve under --risk and --budget.")
def main(runs, first, jobs, shown, save, limited):
    """Solves generated tasks under drawn settings, and holds each answer to an independent reference."""
    if shown:
        raise SystemExit(show(*shown, save, limited) is not None)
    shares = [min(RUNS_PER_TASK, runs - done) for done in range(0, runs, RUNS_PER_TASK)]
    seeds, activity, seconds = range(first, first + len(shares)), Counter(), Counter()
    sizes, faults, total, slowest = [], 0, 0.0, []
    with ProcessPoolExecutor(jobs) as pool:
        judged = pool.map(judge_task, seeds, shares, [limited] * len(shares))
        for seed, (size, verdicts, spent) in zip(seeds, judged, strict=True):
            sizes.append(size)
            total += spent
            for number, verdict in enumerate(verdicts):
                activity.update(verdict.activity)
                slowest = sorted([*slowest, (verdict.seconds, seed, number)])[-5:]
                seconds.update(dict.fromkeys(verdict.activity, verdict.seconds))
                if verdict.fault is not None:
                    faults += 1
                    command = f"scripts/cross-check{' --limits' * limited} --show {seed} {number}"
                    click.echo(f"{command}  # {verdict.fault.splitlines()[0]}")
    for topic, lines in groupby(sorted(activity), key=lambda line: line.partition(": ")[0]):
        click.echo(f"\n{topic:<52}{'runs':>7}{'ms a run':>10}")
        for line in lines:
            mean = 1000 * seconds[line] / activity[line]
            click.echo(f"  {line.partition(': ')[2]:<50}{activity[line]:>7,}{mean:>10.0f}")
    click.echo(
        "\nThe slowest runs: " + ", ".join(f"{seed} {run} ({took:.1f} s)" for took, seed, run in slowest)
    )
    click.echo(
        f"\n{runs:,} runs on {len(sizes):,} tasks of {min(sizes):,} to {max(sizes):,} states "
        f"took {total:.0f} CPU seconds. {faults:,} were wrong."
    )
    raise SystemExit(faults > 0)


if __name__ == "__main__":
    main(prog_name="scripts/cross-check")
