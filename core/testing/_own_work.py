"""Holds a solver to the optimum with no driver, which would finish the task in its place.

That is fair only where a textbook solver needs no rescue: every action costs something, so that there is no
trap; no outcome is rare, so that values converge soon; and every state has a finite value.
"""

import math
from contextlib import closing
from fractions import Fraction

import attrs

from ssplan.errors import Stopped, blaming
from ssplan.run import Run
from ssplan.solver import Solver
from ssplan.source import Source
from ssplan.space import SearchSpace
from ssplan.testing._exact import Number, chain_value, exact_solution
from ssplan.testing._task import Task, Tree

_EPSILONS = (1e-7, 1e-9)
_TOLERANCE = 1e-4
_MOST_CALLS = 10_000


def tamed(task: Task) -> Task:
    """The task with 1 more for each action, even chances in place of rare ones, and a modest penalty."""

    def evened(tree: Tree) -> Tree:
        if not isinstance(tree, tuple):
            return tree
        parts = list(map(evened, tree))
        if tree[0] == "probabilistic" and any(0 < p < 0.05 for p in (*tree[1::2], 1 - sum(tree[1::2]))):
            parts[1::2] = [Fraction(1, len(tree) // 2 + 1)] * (len(tree) // 2)
        return tuple(parts)

    actions = [action._replace(effect=("and", evened(action.effect), ("pay", 1))) for action in task.actions]
    return attrs.evolve(task, actions=tuple(actions), penalty=min(task.penalty, 100))


def fault(task: Task, run: Run) -> str | None:
    """Describes what the solver does wrong. None also for a task on which it may need a rescue."""
    exact = exact_solution(task, run.settings.dead_ends.name, run.settings.penalty)
    costs = [cost for actions in task.graph.values() for cost, _ in (actions or {}).values()]
    if min(costs, default=1) < 1 or max(exact.values.values()) == math.inf:
        return None
    run.read(Source(problem=task.text))
    context = run.context(run.transform().objective())
    assert run.settings.heuristic is not None
    space = SearchSpace(context, context.heuristic(run.settings.heuristic))
    if not space.heuristic.admissible:
        return None
    name = run.settings.solver.name
    try:
        with blaming("solver", name), closing(context.build("solver", run.settings.solver, space)) as solver:
            found = _in_solver(solver, exact.value)
    except Stopped as stop:
        found = f"runs into the {stop.status}"
    return found and f"without a driver's help, the solver '{name}' {found}"


def _in_solver(solver: Solver, optimum: Number) -> str | None:
    space, slack = solver.space, _TOLERANCE * max(1, optimum)
    for epsilon in _EPSILONS:
        for _ in range(_MOST_CALLS):
            space.pause_at = space.q_values + 1 + space.q_values // 4
            finished = solver.solve(epsilon)
            if solver.keeps_lower_bound and space.initial_value() > optimum * (1 + 1e-9):
                return f"says that it keeps a lower bound, but has {space.initial_value()} > {float(optimum)}"
            if finished:
                break
        else:
            return f"has not finished after {_MOST_CALLS:,} calls"
        if (cost := _cost_of_policy(space)) is None:
            return "has finished, but its policy reaches a state that it has not expanded"
        for figure, meaning in ((float(cost), "policy costs"), (space.initial_value(), "initial value is")):
            if not abs(figure - optimum) <= slack:
                return f"has finished, but its {meaning} {figure}; the optimum is {float(optimum)}"
        solver.revise([])
    return None


def _cost_of_policy(space: SearchSpace) -> Number | None:
    def exact(outcomes: list[tuple[int, float]]) -> dict[int, Fraction]:
        shares = dict.fromkeys((state for state, _ in outcomes), Fraction(0))
        for state, chance in outcomes:
            shares[state] += Fraction(chance).limit_denominator(10**9)
        return {state: share / sum(shares.values()) for state, share in shares.items()}

    initial = exact(space.ssp.initial_distribution())
    steps: dict[int, tuple[Fraction, dict[int, Fraction]]] = {}
    pending = list(initial)
    for state in pending:
        if space.is_fringe(state):
            return None
        if (choice := space.policy(state)) is not None:
            steps[state] = Fraction(space.cost(choice)), exact(space.outcomes(choice))
            pending += [successor for successor in steps[state][1] if successor not in pending]
        elif (cost := 0 if space.ssp.is_goal(state) else space.give_up_cost_in(state)) < math.inf:
            steps[state] = Fraction(cost), {}
        else:
            return math.inf
    return chain_value(initial, steps)
