"""`ssplan check-heuristic`."""

import math
from typing import TYPE_CHECKING, Any

import click

from ssplan.errors import PluginError, UsageError, blaming
from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.commands._running import ModelCommand, publish, start_run, supervised, table
from ssplan.plugins.commands._settings import MODEL_SETTINGS, given_settings, parameters
from ssplan.plugins.commands.invocation import Invocation
from ssplan.settings import Settings

if TYPE_CHECKING:
    from ssplan.run import Run

_TOLERANCE = 1e-8


def _check(invocation: Invocation, /, as_json: bool, max_states: int, show: int, **values: Any) -> int:
    """Compares a heuristic with the optimal cost of every reachable state of a small problem.

    It lists the states that the heuristic overestimates, the worst first; the exit code is then 32.

    \b
    Example:
      ssplan check-heuristic p01.pddl --plugin my_idea.py --heuristic mine
    """
    with supervised(invocation) as monitor:
        run = start_run(
            invocation, Settings.of(given_settings(invocation, values), invocation.registry), monitor
        )
        result = _compare(run, max_states, show)
    publish(invocation, result, as_json, lambda: _summary(result))
    return PluginError.exit_code if result["overestimated"] else 0


def _compare(run: "Run", max_states: int, show: int) -> dict[str, Any]:
    from ssplan.plugins.commands._exact_values import exact_values

    ssp = run.read()
    objective = run.transform().objective()
    if objective.restriction is not None or objective.dead_ends_are_free:
        raise UsageError(
            f"'{run.settings.dead_ends.name}' takes several solves; compare under another criterion"
        )
    assert run.settings.heuristic is not None
    heuristic = run.context(objective).heuristic(run.settings.heuristic)
    exact, estimates = exact_values(run, objective, max_states), {}
    with blaming("heuristic", heuristic.name):
        for state in exact:
            run.monitor.poll()
            if not (estimate := heuristic.estimate(state)) >= 0:
                raise PluginError(
                    f"the heuristic '{heuristic.name}' gave {estimate} for {ssp.describe(state)}"
                )
            estimates[state] = min(estimate, objective.give_up_cost)
    above = [state for state in exact if estimates[state] > exact[state] + _TOLERANCE * max(1, exact[state])]
    above.sort(key=lambda state: exact[state] - estimates[state])
    ratios = [estimates[state] / value for state, value in exact.items() if 0 < value < math.inf]
    return {
        "status": "overestimates" if above else "admissible",
        "heuristic": heuristic.name,
        "declared_admissible": heuristic.admissible,
        "states": len(exact),
        "mean_ratio": math.fsum(ratios) / len(ratios) if ratios else None,
        "overestimated": len(above),
        "worst": [
            {"state": ssp.state_label(state), "estimate": estimates[state], "optimal": exact[state]}
            for state in above[:show]
        ],
    }


def _summary(result: dict[str, Any]) -> str:
    declared = "declared admissible" if result["declared_admissible"] else "not declared admissible"
    rows = [
        ("Heuristic", f"{result['heuristic']} ({declared})"),
        ("States compared", f"{result['states']:,}"),
        ("Mean h / optimal", result["mean_ratio"]),
        ("Overestimated", f"{result['overestimated']:,}"),
    ]
    lines = [table(rows), *([f"\n{'estimate':>12} {'optimal':>12}  state"] if result["worst"] else [])]
    for item in result["worst"]:
        state = " ".join(sorted(item["state"])) if isinstance(item["state"], frozenset) else item["state"]
        lines.append(f"{item['estimate']:>12.8g} {item['optimal']:>12.8g}  {state}")
    return "\n".join(lines)


def _command(*_: object) -> click.Command:
    count: dict[str, Any] = {"type": click.IntRange(min=0), "metavar": "N", "show_default": True}
    own = [
        click.Option(["--max-states"], default=200_000, help="Refuse a larger problem.", **count),
        click.Option(["--show"], default=20, help="List at most this many states.", **count),
    ]
    shared = parameters(["heuristic", *MODEL_SETTINGS])
    return ModelCommand(None, callback=click.pass_obj(_check), params=[*own, *shared], help=_check.__doc__)


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "List the states of a small problem that a heuristic overestimates."
    return [Plugin("command", "check-heuristic", _command, summary)]
