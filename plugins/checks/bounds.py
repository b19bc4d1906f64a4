"""Evaluates a solver's policy, and proves a lower bound from its values. See docs/explanations/bounds.md."""

import math
from typing import Any

from ssplan.check import Check
from ssplan.errors import PluginError
from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.shared.search.certificate import Certificate
from ssplan.plugins.shared.search.evaluation import Evaluation, evaluate_policy
from ssplan.space import SearchSpace
from ssplan.tolerances import SAME_NUMBER

_GAP_IF_OFF = 1e-4
# The share of the gap that the lower bound may lose to save sweeps.
_AFFORDABLE = 0.01


class Bounds(Check):
    def __init__(self, space: SearchSpace, options: Any = None) -> None:
        super().__init__(space, options)
        self._objective = objective = space.context.objective
        self._gap = space.context.settings.gap or _GAP_IF_OFF
        # Where only giving up costs anything, this is the value of sure failure.
        self._failure = objective.give_up_cost if objective.actions_are_free else math.inf
        if space.heuristic.admissible:
            self.solution.lower_bound = space.initial_estimate()
        else:
            self.solution.notes.append(
                f"The heuristic '{space.heuristic.name}' is not declared admissible for this objective, so "
                "there is no lower bound and the answer may not be optimal."
            )

    def judge(self) -> str | None:
        if math.isinf(self.space.initial_estimate()):
            self.solution.raise_bound(math.inf)
            return "unsolvable"
        status = None if math.isinf(self.space.initial_value()) else self._judge_policy()
        if self.space.heuristic.admissible:
            self._prove_bound()
        return status

    def _judge_policy(self) -> str | None:
        """Evaluates the policy, and keeps it if it is the best so far."""
        space, solution = self.space, self.solution
        evaluation = evaluate_policy(space)
        if evaluation.undecided_state >= 0:
            raise PluginError(
                f"the solver '{space.context.settings.solver.name}' has finished, but its policy "
                f"has no action for {space.ssp.describe(evaluation.undecided_state)}"
            )
        value, chance = evaluation.value, evaluation.goal_probability
        if evaluation.looping_state >= 0:
            solution.looping_state = evaluation.looping_state
            solution.goal_probability = chance if solution.value is None else solution.goal_probability
            return "improper"
        if math.isinf(value):
            return None
        self._hold_heuristic_to(evaluation)
        if 0 < self._failure < math.inf:
            # Each of the two chances is precise where it is the smaller.
            failure = self._failure
            value, chance = (failure * (1 - chance), chance) if chance < 0.5 else (value, 1 - value / failure)
        if solution.value is None or (value, -chance) <= (solution.value, -(solution.goal_probability or 0)):
            solution.states, solution.actions, solution.values = evaluation.rules()
            solution.value, solution.goal_probability = value, chance
            if evaluation.underflowed:
                solution.notes.append(
                    "The policy has a cycle that is left too rarely for floating-point numbers, so its value "
                    "and its goal probability are only upper bounds."
                )
        return "solved"

    def _prove_bound(self) -> None:
        space, solution = self.space, self.solution
        value = space.initial_value() if solution.value is None else solution.value
        allowed = self._gap * self._objective.gap_scale(value, value)
        affordable = _AFFORDABLE * (min(self._gap, allowed / value) if 0 < value < math.inf else self._gap)
        certificate = Certificate(space, affordable)
        self._adopt(certificate)
        # Where the solver's values would do but for rounding, the slower proof is worth its time.
        unlikely = value > self._failure / 2
        lossy = certificate.scale < 1 - affordable if space.context.settings.gap else certificate.scale == 0
        close = value - space.initial_value() <= allowed + SAME_NUMBER * value
        if solution.gap() > self._gap and close and (lossy or unlikely):
            certificate.sharpen(self._failure if unlikely else 0)
            self._adopt(certificate)

    def _adopt(self, certificate: Certificate) -> None:
        solution = self.solution
        solution.raise_bound(certificate.lower_bound())
        if 0 < self._failure < math.inf:
            bound = 0.0 - certificate.lower_bound(self._failure) / self._failure
            known = solution.goal_probability_bound
            solution.goal_probability_bound = bound if known is None else min(bound, known)

    def _hold_heuristic_to(self, evaluation: Evaluation) -> None:
        if self.space.heuristic.admissible and (fault := evaluation.overestimate()):
            state, estimate, cost = fault
            raise PluginError(
                f"the heuristic '{self.space.heuristic.name}' claims to be admissible, but estimates "
                f"{estimate:.10g} for {self.space.ssp.describe(state)}, where a policy costs {cost:.10g}"
            )


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    return [Plugin("check", "bounds", Bounds, "Evaluates the policy, and proves a lower bound.")]
