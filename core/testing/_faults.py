"""Compares the planner with one exact solution. Each function describes a fault, or gives None."""

import math
from typing import Any

from ssplan._api import solve
from ssplan.plugin import Plugin
from ssplan.policy._labels import AtomIndex
from ssplan.registry import Registry
from ssplan.result import Result
from ssplan.run import Run
from ssplan.settings import Settings
from ssplan.source import Source
from ssplan.testing._exact import Number, evaluate, exact_solution
from ssplan.testing._task import Task

# Probabilities of 1e-6 leave about this much of a double's precision.
_TOLERANCE = 1e-8
# `mcmp` may take an action that loses less than this for one that loses nothing.
_RESOLVED_LOSS = 1e-7


def in_solution(task: Task, settings: dict[str, Any], plugins: list[Plugin], bounded: bool) -> str | None:
    """`bounded`: the heuristic is admissible, so the answer must be optimal."""
    criterion, penalty = settings["dead_ends"], settings["penalty"]
    exact = exact_solution(task, criterion, penalty)
    result = solve(task.text, plugins=plugins, **settings)
    if result.status == "improper" and settings.get("plain"):
        return None
    expected = "unsolvable" if exact.value == math.inf else "solved"
    if result.status != expected and (bounded or result.status != "unsolvable"):
        return f"the status is {result.status}, not {expected}; the optimum is {float(exact.value)}"
    if result.status == "unsolvable":
        return None
    if result.policy is None or result.value is None or result.goal_probability is None:
        return "the task is called solved, but a policy or its value is missing"
    try:
        cost, chance = evaluate(task, result.policy.action, criterion, penalty)
    except KeyError as error:
        return f"the policy reaches {_spelt(error.args[0])} and has no action there"
    except LookupError as error:
        return f"the policy is not valid: {error}"
    if _above(cost, result.value) or _above(result.value, cost):
        return f"the value is {result.value}, but the policy costs {float(cost)}"
    if abs(result.goal_probability - chance) > _TOLERANCE:
        return f"the goal probability is {result.goal_probability}, but the policy's is {float(chance)}"
    if not bounded or (criterion == "mcmp" and exact.least_loss < _RESOLVED_LOSS):
        return None
    if criterion == "mcmp" and chance != exact.goal_probability:
        return f"the goal probability is {float(chance)}, but {float(exact.goal_probability)} is possible"
    return _in_bounds(result, exact.value)


def _in_bounds(result: Result, optimum: Number) -> str | None:
    value, bound, gap = result.value, result.lower_bound, result.config["gap"]
    assert value is not None
    if bound is not None and _above(bound, optimum):
        return f"the lower bound {bound} is above the optimum {float(optimum)}"
    if gap != "off" and (bound is None or _above(value, bound + gap * max(1, value))):
        return f"the gap is open: the value is {value}, the lower bound {bound}, the optimum {float(optimum)}"
    return None


def in_estimates(task: Task, settings: dict[str, Any], registry: Registry) -> str | None:
    """Looks for a state whose cost the heuristic overestimates."""
    exact = exact_solution(task, settings["dead_ends"], settings["penalty"])
    run = Run(Settings.of(settings), registry)
    ssp = run.read(Source(problem=task.text))
    objective = run.transform().objective()
    heuristic = run.context(objective).heuristic(settings["heuristic"])
    index, pending = AtomIndex(ssp), list(task.initial)
    for atoms in pending if heuristic.admissible else ():
        state, actions = index.state(atoms), task.graph[atoms]
        if state is None or actions is None:
            continue
        estimates = [heuristic.quick_estimate(state)] if heuristic.has_quick_estimate else []
        for estimate in [*estimates, heuristic.estimate(state)]:
            if not estimate >= 0 or _above(min(estimate, objective.give_up_cost), exact.values[atoms]):
                cost = float(exact.values[atoms])
                return f"the estimate is {estimate} in {_spelt(atoms)}, whose optimal cost is {cost}"
        # The planner has dropped the actions that cannot matter.
        for action, _, _ in ssp.transitions(state):
            pending += [item for item in actions[str(ssp.action_label(action))][1] if item not in pending]
    return None


def _above(first: Number, second: Number) -> bool:
    return first > second + _TOLERANCE * max(1, second)


def _spelt(atoms: frozenset[str]) -> str:
    return "the state {" + " ".join(sorted(atoms)) + "}"
