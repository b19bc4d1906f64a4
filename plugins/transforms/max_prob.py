"""The criterion of the greatest goal probability (Kolobov et al., 2011)."""

from functools import partial

from ssplan.check import Solution
from ssplan.errors import PluginError
from ssplan.hooks import hookimpl
from ssplan.objective import Objective
from ssplan.plugin import Plugin
from ssplan.plugins.transforms._notes import note_unreachable_goal
from ssplan.plugins.transforms.avoid import sure_solution
from ssplan.space import SearchSpace
from ssplan.transform import Transform

FAILURE_PROBABILITY = Objective(name="max-prob", cost_scale=0, give_up_cost=1)


class MaxProb(Transform):
    def objective(self) -> Objective:
        return FAILURE_PROBABILITY

    def solve(self) -> Solution:
        try:
            sure = sure_solution(self.run)
        except PluginError:
            sure = None  # a heuristic may be meant for probabilities alone; a real fault shows again below
        solution = self.run.solve(
            self.objective(), prepare=partial(_copy_policy, sure.space) if sure else None
        )
        solution.assistance = solution.assistance or (sure.assistance if sure else None)
        if not note_unreachable_goal(solution) and solution.goal_probability == 0 and solution.lower_bound:
            solution.notes.append("The goal probability is 0, or too small for floating-point numbers.")
        return solution


def _copy_policy(source: SearchSpace, target: SearchSpace) -> None:
    pending = target.initial_states()
    while pending:
        state = pending.pop()
        if target.is_fringe(state) and (chosen := source.policy(state)) is not None:
            # Of actions with the same outcomes, each space may have kept another.
            outcomes = source.outcomes(chosen)
            target.set_policy(
                state, next(c for c in target.choices_of(state) if target.outcomes(c) == outcomes)
            )
            pending += (successor for successor, _ in outcomes)


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "The policy that is likeliest to reach a goal. Values are probabilities of failure."
    return [Plugin("transform", "max-prob", MaxProb, summary)]
