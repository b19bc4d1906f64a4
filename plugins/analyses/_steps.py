"""What one step adds to a run."""

from ssplan.policy.analysis import Rules
from ssplan.ssp import SSP


def step(rules: Rules, ssp: SSP, state: int, action: int) -> tuple[float, list[tuple[int, float]]]:
    """An action's expected payoff and its outcomes, in one of the policy's SSPs."""
    payoff = rules.payoff
    cost, outcomes = next(entry[1:] for entry in ssp.transitions(state) if entry[0] == action)
    amounts = ssp.further_costs(state, action) if payoff.weights else {}
    further = sum(payoff.weights.get(name, 0.0) * amount for name, amount in amounts.items())
    return payoff.cost * (cost - rules.cost_shift) + further + 0.0, outcomes
