"""`ssplan simulate`."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import attrs
import click

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.commands._policies import load, policy_command
from ssplan.plugins.commands._running import publish, supervised, table
from ssplan.plugins.commands.invocation import Invocation

if TYPE_CHECKING:
    from ssplan.simulation import Simulation

_STEPS_SHOWN = 50


def _simulate(invocation: Invocation, /, as_json: bool, runs: int, max_steps: int, **values: Any) -> int:
    """Samples runs of a policy: mean cost with its confidence interval, success rate, and one trace."""
    with supervised(invocation) as monitor:
        run, policy = load(invocation, values, monitor)
        monitor.enter("search")
        simulation = policy.simulate(runs, run.settings.seed, max_steps, monitor)
    result = attrs.asdict(simulation, recurse=False)
    result["trace"] = [
        {
            "state": sorted(step.state) if policy.ssp.task else step.state,
            "action": step.action,
            "value": step.value,
        }
        for step in simulation.trace
    ]
    measure = "reward" if policy.ssp.maximises else "cost"
    publish(invocation, result, as_json, lambda: _summary(simulation, measure, policy.discount is None))
    return 0


def _summary(simulation: "Simulation", measure: str, has_goals: bool) -> str:
    low, high = simulation.confidence_interval
    rows = [
        ("Runs", f"{simulation.runs:,}"),
        (f"Mean {measure}", f"{simulation.mean:.6g} (95% confidence: {low:.6g} to {high:.6g})"),
        ("Success rate", f"{simulation.success_rate:.2%}" if has_goals else None),
        ("Gave up", f"{simulation.gave_up:,}" if simulation.gave_up else None),
        ("Cut off", f"{simulation.cut_off:,}, at --max-steps" if simulation.cut_off else None),
        ("Mean steps", f"{simulation.mean_steps:.4g}"),
    ]
    trace = simulation.trace
    lines = [table(rows), "", "The first run, from " + _change(frozenset(), trace[0].state, "")]
    for number, (step, following) in enumerate(pairwise(trace[: _STEPS_SHOWN + 1]), 1):
        change = _change(step.state, following.state, "+")
        lines.append(f"{number:>4}. {step.action}, {measure} {step.value:g}: {change}")
    if len(trace) > _STEPS_SHOWN + 1:
        lines.append(f"      ... and {len(trace) - _STEPS_SHOWN - 1:,} more steps; --json has them all")
    price = f", {measure} {trace[-1].value:g}" if trace[-1].value else ""
    return "\n".join([*lines, f"      {simulation.trace_ending}{price}"])


def _change(before: Any, after: Any, plus: str) -> str:
    if not isinstance(after, frozenset):
        return f"state {after}"
    changes = [f"-{atom}" for atom in sorted(before - after)] + [
        plus + atom for atom in sorted(after - before)
    ]
    return " ".join(changes) or ("no change" if plus else "the empty state")


def _command(*_: object) -> click.Command:
    count: dict[str, Any] = {"type": click.IntRange(min=1), "metavar": "N", "show_default": True}
    own = [
        click.Option(["--runs"], default=1000, help="How many runs to sample.", **count),
        click.Option(
            ["--max-steps"], default=100_000, help="Cut a run off after this many actions.", **count
        ),
    ]
    return policy_command(_simulate, own, ["seed"])


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    return [Plugin("command", "simulate", _command, "Sample runs of a policy file.")]
