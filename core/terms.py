"""Translates between the costs that are minimised and the user's terms, which may be discounted rewards."""

from typing import Any

import attrs

from ssplan._discounted import Discounted
from ssplan.check import Solution
from ssplan.errors import UsageError
from ssplan.policy import Policy
from ssplan.result import Result
from ssplan.settings import Settings
from ssplan.ssp import SSP


def discounted(ssp: SSP, settings: Settings) -> SSP:
    return ssp if settings.discount is None else Discounted(ssp, settings.discount)


def undiscounted(ssp: SSP) -> SSP:
    return ssp.inner if isinstance(ssp, Discounted) else ssp


def dead_ends_for(settings: Settings) -> Any:
    """A discounted run always ends, and a penalty would only cap its value."""
    if settings.discount is None:
        return settings.dead_ends
    if settings.dead_ends.name.lower() not in ("penalty", "avoid"):
        raise UsageError(
            f"a discounted model has no dead ends, so '{settings.dead_ends.name}' does not apply"
        )
    return "avoid"


def outward(ssp: SSP, cost: Any) -> Any:
    """A cost of this SSP, or an array of them, in the user's terms."""
    if cost is None:
        return None
    return 0.0 - (cost + ssp.value_offset) if ssp.maximises else cost + ssp.value_offset


def inward(ssp: SSP, value: float) -> float:
    return (-value if ssp.maximises else value) - ssp.value_offset


def with_answer(result: Result, solution: Solution, settings: Settings) -> Result:
    """The result with the solution's figures and policy, in the user's terms."""
    ssp = solution.space.ssp
    # Where actions are free, the figures are probabilities and need no translation.
    counts_costs = solution.space.context.objective.cost_scale != 0
    maximises = counts_costs and ssp.maximises

    def shown(cost: Any) -> Any:
        return outward(ssp, cost) if counts_costs else cost

    value, bound = shown(solution.value), shown(solution.lower_bound)
    return attrs.evolve(
        result,
        value=value,
        lower_bound=value if maximises else bound,
        upper_bound=bound if maximises else value,
        maximises=maximises,
        initial_heuristic=shown(solution.initial_heuristic),
        goal_probability=solution.goal_probability if settings.discount is None else None,
        notes=tuple(solution.notes),
        policy=_policy(solution, shown(solution.values), settings, result.costs),
    )


def _policy(solution: Solution, values: Any, settings: Settings, costs: str | None) -> Policy | None:
    ssp, states, actions = solution.space.ssp, solution.states, solution.actions
    if states is None or actions is None:
        return None
    if isinstance(ssp, Discounted):
        kept, states, actions = ssp.inner_rules(states, actions)
        values = values[kept]
    return Policy(
        ssp=undiscounted(ssp),
        states=states,
        actions=actions,
        state_values=values,
        objective=solution.space.context.objective,
        dead_ends=settings.dead_ends.name,
        penalty=settings.penalty,
        costs=costs,
        discount=settings.discount,
    )
