"""Runs a solver until its policy's real cost and a proven lower bound meet. See docs/bounds.md."""

import math
from typing import Any

from ssplan import log
from ssplan.check import Check
from ssplan.errors import PluginError, Stopped
from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.checks._certificate import Certificate
from ssplan.plugins.checks.evaluation import Evaluation, evaluate_policy
from ssplan.plugins.shared.exits import mark_dead_ends
from ssplan.plugins.shared.policy_iteration import settle
from ssplan.plugins.shared.widening import widen
from ssplan.solver import Solver
from ssplan.space import SearchSpace

# A solver has stalled once it has spent this many Q-values for each choice that has been generated.
_PATIENCE = 60
_LEAST_PATIENCE = 20_000
_GROWTH = 0.5
_RESUMPTIONS = 2


class Bounds(Check):
    def __init__(self, space: SearchSpace, options: Any = None) -> None:
        super().__init__(space, options)
        self._gap = space.context.settings.gap
        self._counts = {"resumptions": 0, "exact_solves": 0}
        if space.heuristic.admissible:
            self.solution.lower_bound = space.initial_estimate()
        else:
            self.solution.notes.append(
                f"The heuristic '{space.heuristic.name}' is not declared admissible for this objective, so "
                "there is no lower bound and the answer may not be optimal."
            )

    def drive(self, solver: Solver) -> None:
        try:
            self.solution.status = self._close_gap(solver)
        except (Stopped, MemoryError):
            if solver.keeps_lower_bound:
                self._raise_bound(self.space.initial_value())
            raise

    def counters(self) -> dict[str, Any]:
        return self._counts

    def _close_gap(self, solver: Solver) -> str:
        epsilon = self.space.context.settings.epsilon
        while True:
            exact = self._search(solver, epsilon)
            while True:
                self.space.monitor.enter("check")
                certificate = self._certify()
                status = self._judge()
                if status == "improper" and self.space.plain:
                    return status
                if status == "unsolvable" or (status == "solved" and (self._excess() <= 1 or exact)):
                    return status
                if status == "solved" and self._counts["resumptions"] < _RESUMPTIONS:
                    break
                exact = self._solve_exactly(solver)
                if not exact:
                    break
            if status == "solved":
                epsilon /= min(4 * self._excess(), 1e4)
                log.debug(f"The bounds are too far apart; resuming with epsilon {epsilon:.3g}")
                if self._counts["resumptions"] < _RESUMPTIONS and certificate is not None:
                    solver.revise(certificate.repair())
                self._counts["resumptions"] += 1

    def _search(self, solver: Solver, epsilon: float) -> bool:
        """Runs the solver, and helps it whenever it stalls. Returns whether that help ended the search."""
        space = self.space
        space.monitor.enter("search")
        while True:
            started = space.q_values
            while (allowance := self._patience() - (space.q_values - started)) > 0:
                space.pause_at = space.q_values + max(allowance, _LEAST_PATIENCE)
                if solver.solve(epsilon):
                    return False
                if not space.pause_due():
                    break
            if not space.plain:
                if self._solve_exactly(solver):
                    return True
            elif math.isinf(space.give_up_cost) and mark_dead_ends(space):
                solver.revise([])

    def _patience(self) -> int:
        return _LEAST_PATIENCE + _PATIENCE * self.space.choice_count

    def _solve_exactly(self, solver: Solver) -> bool:
        """Solves the explored SSP. Returns True if that is the answer, and otherwise explores further."""
        self._counts["exact_solves"] += 1
        settle(self.space)
        self._raise_bound(self.space.initial_value())
        if math.isinf(self.space.initial_value()) or evaluate_policy(self.space).undecided_state < 0:
            return True
        widen(self.space, 1 + int(_GROWTH * self.space.expanded_count))
        solver.revise([])
        return False

    def _certify(self) -> Certificate | None:
        if not self.space.heuristic.admissible:
            if math.isinf(self.space.initial_value()):
                mark_dead_ends(self.space)
            return None
        certificate = Certificate(self.space, (self._gap or 1e-4) / 100)
        self._raise_bound(certificate.lower_bound)
        return certificate

    def _judge(self) -> str | None:
        """Evaluates the policy, and keeps it if it is the best so far. None if it is of no use."""
        space, solution = self.space, self.solution
        if math.isinf(space.initial_estimate()):
            return "unsolvable"
        if math.isinf(space.initial_value()):
            return None
        evaluation = evaluate_policy(space)
        if evaluation.undecided_state >= 0:
            raise PluginError(
                f"the solver '{space.context.settings.solver.name}' has finished, but its policy "
                f"has no action for {space.ssp.describe(evaluation.undecided_state)}"
            )
        if evaluation.looping_state >= 0:
            if space.plain:
                solution.goal_probability = evaluation.goal_probability
                solution.notes.append(
                    f"The policy can loop forever from {space.ssp.describe(evaluation.looping_state)}. "
                    "Without --plain it would escape."
                )
            return "improper"
        if math.isinf(evaluation.value):
            return None
        self._hold_heuristic_to(evaluation)
        if solution.value is None or evaluation.value <= solution.value:
            rules = evaluation.rules()
            solution.value, solution.goal_probability = evaluation.value, evaluation.goal_probability
            solution.states, solution.actions, solution.values = rules
        self._raise_bound(0)
        return "solved"

    def _hold_heuristic_to(self, evaluation: Evaluation) -> None:
        if self.space.heuristic.admissible and (fault := evaluation.overestimate()):
            state, estimate, cost = fault
            raise PluginError(
                f"the heuristic '{self.space.heuristic.name}' claims to be admissible, but estimates "
                f"{estimate:.10g} for {self.space.ssp.describe(state)}, where a policy costs {cost:.10g}"
            )

    def _raise_bound(self, bound: float) -> None:
        solution = self.solution
        if solution.lower_bound is not None:
            ceiling = math.inf if solution.value is None else solution.value
            solution.lower_bound = min(max(solution.lower_bound, bound), ceiling)

    def _excess(self) -> float:
        """The distance between the bounds, as a multiple of what is allowed."""
        value, bound = self.solution.value, self.solution.lower_bound
        if self._gap is None or value is None or bound is None:
            return 0
        size = min(abs(value + self.space.ssp.value_offset), abs(bound + self.space.ssp.value_offset))
        return (value - bound) / (self._gap * max(1, size))


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "Evaluates the policy, proves a lower bound, and resumes the solver until the two meet."
    return [Plugin("check", "bounds", Bounds, summary)]
