"""A result, for people."""

from typing import Any

from ssplan.plugins.commands._running import table
from ssplan.result import Result

_MEANING = {
    "unsolvable": "no policy is sure to reach a goal",
    "improper": "the policy can loop forever",
}
_SHOWN_APART = ("seconds", "peak_memory_mb", "density", "density_curve")
_LABELS = {"q_values": "Q-values", "states": "States (partial)", "actions": "Actions (partial)"}


def summarise(result: Result) -> str:
    meaning = _MEANING.get(result.status)
    answer = [
        ("Status", f"{result.status}: {meaning}" if meaning else result.status),
        ("Value (reward)" if result.maximises else "Value", result.value),
        ("Upper bound", result.upper_bound) if result.maximises else ("Lower bound", result.lower_bound),
        ("Goal probability", result.goal_probability),
        ("First action", _first_action(result)),
        ("Costs", result.costs),
    ]
    notes = [f"Note: {note}" for note in result.notes]
    return "\n\n".join(filter(None, [table(answer), *notes, table(_statistics(result))]))


def _first_action(result: Result) -> str | None:
    policy = result.policy
    if policy is None:
        return None
    starts = policy.ssp.initial_arrays()[0]
    if len(starts) > 1:
        return f"depends on which of the {len(starts):,} initial states it is"
    if policy.ssp.is_goal(starts[0]):
        return "none: the initial state is a goal"
    step = policy.step(starts[0])
    return "give up" if step is None else str(policy.ssp.action_label(step.action))


def _statistics(result: Result) -> list[tuple[str, Any]]:
    statistics = result.statistics
    if not statistics:
        return []
    chosen = [result.config.get(key) for key in ("solver", "expansion", "heuristic", "dead_ends")]
    rows: list[tuple[str, Any]] = [
        ("Plugins", ", ".join(item["name"] if isinstance(item, dict) else item for item in chosen if item)),
        ("Initial heuristic", result.initial_heuristic),
    ]
    for name, value in statistics.items():
        if name not in _SHOWN_APART and value:
            label = _LABELS.get(name, name.replace("_", " ").capitalize())
            shown = ", ".join(map(str, value)) if isinstance(value, list) else value
            rows.append((label, f"{value:,}" if type(value) is int else shown))
    seconds = dict(statistics["seconds"])
    total, phases = seconds.pop("total"), ", ".join(f"{name} {value:.2f}" for name, value in seconds.items())
    return [
        *rows,
        ("CPU time", f"{total:.2f} s ({phases})"),
        ("Peak memory", f"{statistics['peak_memory_mb']:.0f} MB"),
    ]
