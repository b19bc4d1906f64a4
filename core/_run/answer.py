"""Puts a solution into a result, in the user's units and with the policy lifted through the wrappers."""

import attrs

from ssplan.check import Solution
from ssplan.policy import Policy
from ssplan.result import Result
from ssplan.settings import Settings
from ssplan.wrapper import Wrapper


def with_answer(result: Result, solution: Solution, settings: Settings) -> Result:
    """The result with the solution's figures and policy, in the user's terms."""
    ssp, objective = solution.space.ssp, solution.space.context.objective
    policy, goal_probability = None, solution.goal_probability
    if solution.states is not None and solution.actions is not None:
        policy = Policy(
            ssp=ssp,
            states=solution.states,
            actions=solution.actions,
            state_values=objective.to_user(solution.values),
            objective=objective,
            dead_ends=settings.dead_ends.name,
            penalty=settings.penalty,
            costs=result.costs,
        )
    while isinstance(ssp, Wrapper):
        goal_probability = goal_probability if ssp.has_parent_goals else None
        if policy is not None and policy.ssp is ssp:
            policy = ssp.lift(policy)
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
        policy=policy,
    )
