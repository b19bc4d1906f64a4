"""Holds a given policy to where its criterion lets a run give up."""

import heapq
import math

from ssplan.context import Context
from ssplan.errors import InputError
from ssplan.objective import Objective
from ssplan.policy import Policy
from ssplan.run import Run
from ssplan.ssp import SSP


def check_giving_up(policy: Policy, run: Run) -> None:
    objective, ssp = policy.objective, policy.ssp
    if policy.discount is not None or (getattr(ssp, "stops_freely", False) and objective.ending == "give-up"):
        return
    states = policy.rules().giving_up()
    if not getattr(ssp, "has_goals", True):
        at_fault = next((state for state in states if ssp.transitions(state)), None)
    elif not objective.may_give_up:
        at_fault = next(iter(states), None)
    elif objective.restriction is not None:
        at_fault = next((state for state in states if not objective.restriction.may_give_up(state)), None)
    else:
        # Giving up for free is meant for dead ends, or it would be the best policy of all.
        at_fault = _reaching_goal(states, ssp, run) if objective.dead_ends_are_free and states else None
    if at_fault is not None:
        raise InputError(
            f"{run.settings.policy or 'the given policy'}: the policy gives up in {ssp.describe(at_fault)}, "
            f"where '{policy.dead_ends}' does not allow it"
        )


def _reaching_goal(states: list[int], ssp: SSP, run: Run) -> int | None:
    """One of these states from which a goal can be reached."""
    seen = set[int]()
    context = Context(ssp, Objective(name="avoid"), run.settings, run.monitor, run.registry)
    guide = context.heuristic("zero" if ssp.task is None else "hmax")
    for start in states:
        pending = [(0.0, start)]
        while pending:
            run.monitor.poll()
            for *_, outcomes in ssp.transitions(heapq.heappop(pending)[1]):
                for state in {successor for successor, _ in outcomes} - seen:
                    seen.add(state)
                    if ssp.is_goal(state):
                        return start
                    if (estimate := guide.estimate(state)) < math.inf:
                        heapq.heappush(pending, (estimate, state))
    return None
