"""The optimal value of every reachable state of a small model."""

from ssplan.errors import UsageError
from ssplan.objective import Objective
from ssplan.plugins.shared import iterate_policy
from ssplan.run import Run
from ssplan.space import SearchSpace


def exact_values(run: Run, objective: Objective, max_states: int) -> dict[int, float]:
    """By non-goal state. These are a policy's real costs, so an estimate above one is certainly too high."""
    context = run.context(objective)
    space = SearchSpace(context, context.heuristic("zero"))
    pending = space.initial_states()
    seen = set(pending)
    for state in pending:
        if len(seen) > max_states:
            raise UsageError(
                f"the model has over {max_states:,} states; take a smaller one, or raise --max-states"
            )
        fresh = {successor for choice in space.choices_of(state) for successor, _ in space.outcomes(choice)}
        pending += sorted(fresh - seen)
        seen |= fresh
    iterate_policy(space)
    return {state: space.value(state) for state in pending if not run.ssp.is_goal(state)}
