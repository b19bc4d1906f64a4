"""Runs a solver until its policy's real cost and a proven lower bound meet. See docs/bounds.md."""

import math
from typing import Any

from ssplan import log
from ssplan.check import Check
from ssplan.errors import InputError, PluginError, Stopped, blaming
from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.checks._certificate import Certificate
from ssplan.plugins.checks.evaluation import Evaluation, evaluate_policy
from ssplan.plugins.shared.graph.exits import mark_dead_ends
from ssplan.plugins.shared.graph.policy_iteration import settle
from ssplan.plugins.shared.search.widening import widen
from ssplan.solver import Solver
from ssplan.space import SearchSpace

# A solver has stalled once its Q-values exceed this many for each choice that it generated meanwhile,
_PER_NEW_CHOICE = 40
# and so many for each of all choices that solving them exactly costs no more,
_PER_CHOICE = 8
# and this many besides.
_GRACE = 20_000
# The share by which the explored SSP grows before an exact solve, so that there are few of those.
_GROWTH = 0.5
# How often a smaller ε gets to close the gap before exact solves take over.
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
            with blaming("solver", self.space.context.settings.solver.name):
                self.solution.status = self._close_gap(solver)
        except (Stopped, MemoryError):
            if solver.keeps_lower_bound:
                self._raise_bound(self.space.initial_value())
            raise

    def counters(self) -> dict[str, Any]:
        return self._counts

    def _close_gap(self, solver: Solver) -> str:
        epsilon = self.space.context.settings.epsilon
        exact = self._search(solver, epsilon)
        while True:
            self.space.monitor.enter("check")
            certificate = self._certify()
            status = self._judge()
            if status == "unsolvable" or (status == "improper" and self.space.plain):
                return status
            if status == "solved" and (self._excess() <= 1 or exact):
                self._admit_open_gap()
                return status
            if exact:
                raise InputError("the expected costs of this model are too large for floating-point numbers")
            if status == "solved" and self._counts["resumptions"] < _RESUMPTIONS:
                self._counts["resumptions"] += 1
                epsilon /= min(4 * self._excess(), 1e4)
                log.debug(f"The bounds are too far apart; resuming with epsilon {epsilon:.3g}")
                solver.revise(certificate.repair() if certificate else [])
            else:
                # A trap, or a gap that sweeps do not close. The first time, what is explored may do.
                exact = self._solve_exactly(solver, _GROWTH if self._counts["exact_solves"] else 0)
            exact = exact or self._search(solver, epsilon)

    def _search(self, solver: Solver, epsilon: float) -> bool:
        """Runs the solver, and helps it whenever it stalls. Returns whether that help ended the search."""
        space = self.space
        space.monitor.enter("search")
        while not self._converges(solver, epsilon):
            if not space.plain:
                if self._solve_exactly(solver, _GROWTH):
                    return True
            elif math.isinf(space.give_up_cost) and mark_dead_ends(space):
                solver.revise([])
        return False

    def _converges(self, solver: Solver, epsilon: float) -> bool:
        """False if the solver stalls: its Q-values are out of proportion to the choices that it generates."""
        space = self.space
        q_values, choices = space.q_values, space.choice_count
        while True:
            allowed = max(_PER_NEW_CHOICE * (space.choice_count - choices), _PER_CHOICE * space.choice_count)
            left = _GRACE + allowed - (space.q_values - q_values)
            if left <= 0:
                return False
            space.pause_at = space.q_values + max(left, _GRACE)
            if solver.solve(epsilon):
                return True
            if not space.pause_due():
                return False

    def _solve_exactly(self, solver: Solver, growth: float) -> bool:
        """Explores further by the share `growth`, and solves all that. Returns whether that is the answer."""
        space = self.space
        space.monitor.enter("search")
        self._counts["exact_solves"] += 1
        widen(space, int(growth * space.expanded_count))
        fringe = settle(space)
        if fringe < 0 or math.isinf(space.initial_value()):
            return True
        space.generate(fringe)  # progress, even if the solver should turn away from this policy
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

    def _admit_open_gap(self) -> None:
        if self._excess() > 1:
            self.solution.notes.append("Rounding keeps the bounds further apart than --gap asks for.")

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
