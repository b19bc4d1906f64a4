"""Puts a solution into a result, in the user's units and with the policy lifted through the wrappers."""

from typing import TYPE_CHECKING

import attrs
import numpy as np

from ssplan.check import Solution
from ssplan.policy import Payoff, Policy
from ssplan.policy._table import countdown_of, recorded_settings
from ssplan.result import Result
from ssplan.settings import Settings
from ssplan.wrapper import Wrapper, unwrapped

if TYPE_CHECKING:
    from ssplan.transform import Transform


def with_answer(
    result: Result, solution: Solution, settings: Settings, transform: "Transform | None" = None
) -> Result:
    """The result with the solution's figures and policy, in the user's terms."""
    ssp, objective = solution.space.ssp, solution.space.context.objective
    goal_probability = solution.goal_probability
    while isinstance(ssp, Wrapper):
        goal_probability = goal_probability if ssp.has_parent_goals else None
        ssp = ssp.parent
    value, bound = objective.to_user(solution.value), objective.to_user(solution.lower_bound)
    return attrs.evolve(
        result,
        value=value,
        lower_bound=value if objective.maximises else bound,
        upper_bound=bound if objective.maximises else value,
        maximises=objective.maximises,
        initial_heuristic=objective.to_user(solution.initial_heuristic),
        goal_probability=goal_probability,
        notes=tuple(dict.fromkeys(filter(None, [*solution.notes, solution.assistance, *result.notes]))),
        policy=policy_of(solution, settings, transform),
    )


def policy_of(solution: Solution, settings: Settings, transform: "Transform | None") -> Policy | None:
    if solution.states is None or solution.actions is None:
        return None
    ssp, objective, actions = solution.space.ssp, solution.space.context.objective, solution.actions
    model, draws = unwrapped(ssp), []
    if solution.draws:
        # Wrappers drop and reorder rows as they lift, so a draw travels as a code in its row's action.
        actions = actions.copy()
        for row in np.flatnonzero(np.isin(solution.states, list(solution.draws))).tolist():
            actions[row] = -2 - len(draws)
            draws.append(solution.draws[int(solution.states[row])])
    policy = Policy(
        ssp=ssp,
        states=solution.states,
        actions=actions,
        state_values=objective.to_user(solution.values),
        objective=objective,
        dead_ends=settings.dead_ends.name,
        penalty=settings.penalty,
        costs=model.task.cost_convention if model.task else None,
        payoff=transform.payoff() if transform else Payoff.of(attrs.evolve(objective, offset=0.0), model),
        settings=recorded_settings(settings),
    )
    while isinstance(ssp, Wrapper) and policy._ssp is ssp:
        policy, ssp = ssp.lift(policy), ssp.parent
    if policy._left is not None:
        policy = policy._with(countdown=countdown_of(solution.space.ssp))
    if not draws:
        return policy
    actions = policy._actions.copy()
    by_row = {row: draws[-2 - actions[row]] for row in np.flatnonzero(actions < -1).tolist()}
    for row, chances in by_row.items():
        actions[row] = max(chances, key=chances.__getitem__)
    return policy._with(actions=actions, draws=by_row)
