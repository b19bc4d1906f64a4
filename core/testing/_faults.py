"""Compares the planner with one exact solution. Each function describes a fault, or gives None."""

import math

from ssplan.ground import GroundSSP
from ssplan.policy._labels import AtomIndex
from ssplan.result import Result
from ssplan.run import Run
from ssplan.source import Source
from ssplan.testing._exact import Exact, Number, discounted_optimum, evaluate, exact_solution
from ssplan.testing._task import Task

# Probabilities of 1e-6 leave about this much of a double's precision.
_TOLERANCE = 1e-8
# A chance of failure that is near 1 has no more digits than this.
_ROUNDING = 1e-15
# `mcmp` may take an action that loses less than this for one that loses nothing.
_RESOLVED_LOSS = 1e-7


def in_solution(task: Task, run: Run, bounded: bool) -> str | None:
    """`bounded`: the heuristic is admissible, so the answer must be optimal."""
    criterion, penalty, discount = run.settings.dead_ends.name, run.settings.penalty, run.settings.discount
    exact = exact_solution(task, criterion, penalty)
    optimum = exact.value if discount is None else discounted_optimum(task, discount)
    result = run.execute(Source(problem=task.text))
    if result.status == "improper" and run.settings.plain:
        return None
    expected = "unsolvable" if optimum == math.inf else "solved"
    if result.status != expected and (bounded or result.status != "unsolvable"):
        return f"the status is {result.status}, not {expected}; the optimum is {float(optimum)}"
    if result.status == "unsolvable":
        return None
    if (
        result.policy is None
        or result.value is None
        or (discount is None and result.goal_probability is None)
    ):
        return "the task is called solved, but a policy or its value is missing"
    try:
        cost, chance = evaluate(task, result.policy.action, criterion, penalty, discount)
    except KeyError as error:
        return f"the policy reaches {_spelt(error.args[0])} and has no action there"
    except LookupError as error:
        return f"the policy is not valid: {error}"
    if _above(cost, result.value, criterion) or _above(result.value, cost, criterion):
        return f"the value is {result.value}, but the policy costs {float(cost)}"
    if result.goal_probability is not None and abs(result.goal_probability - chance) > _TOLERANCE * chance:
        return f"the goal probability is {result.goal_probability}, but the policy's is {float(chance)}"
    if not bounded:
        return None
    if criterion == "mcmp" and _is_less_safe(chance, exact):
        return f"the goal probability is {float(chance)}, but {float(exact.goal_probability)} is possible"
    if criterion == "mcmp" and exact.least_loss < _RESOLVED_LOSS:
        return None
    return _in_bounds(result, optimum, criterion)


def _is_less_safe(chance: Number, exact: Exact) -> bool:
    if exact.least_loss < _RESOLVED_LOSS:
        return _above(1 - chance, 1 - exact.goal_probability, "max-prob")
    return chance != exact.goal_probability


def _in_bounds(result: Result, optimum: Number, criterion: str) -> str | None:
    value, bound, gap = result.value, result.lower_bound, result.config["gap"]
    assert value is not None
    if bound is not None and _above(bound, optimum, criterion):
        return f"the lower bound {bound} is above the optimum {float(optimum)}"
    if gap != "off" and (bound is None or _above(value, bound + gap * _size(value, criterion), criterion)):
        return f"the gap is open: the value is {value}, the lower bound {bound}, the optimum {float(optimum)}"
    return None


def in_estimates(task: Task, run: Run) -> str | None:
    """Looks for a state whose cost the heuristic overestimates."""
    exact = exact_solution(task, run.settings.dead_ends.name, run.settings.penalty)
    ssp = run.read(Source(problem=task.text))
    if not isinstance(ssp, GroundSSP) or run.settings.heuristic is None:
        return None  # Inside a wrapper, the states are not the task's.
    objective = run.transform().objective()
    heuristic = run.context(objective).heuristic(run.settings.heuristic)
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


def _size(value: Number, criterion: str) -> Number:
    """What an error is relative to: for a probability, the smaller of the chances of success and failure."""
    return max(0, min(value, 1 - value)) if criterion == "max-prob" else max(1, value)


def _above(first: Number, second: Number, criterion: str = "penalty") -> bool:
    return first > second + _TOLERANCE * _size(second, criterion) + _ROUNDING


def _spelt(atoms: frozenset[str]) -> str:
    return "the state {" + " ".join(sorted(atoms)) + "}"
