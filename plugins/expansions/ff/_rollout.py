"""Expands a fringe state, and those after it, along a plan."""

from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import attrs
import numpy as np

from ssplan import log
from ssplan.errors import UsageError
from ssplan.expansion import Expansion
from ssplan.ground import GroundSSP
from ssplan.plugins.expansions.ff._external import BUILT_IN, ExternalFF, find_binary
from ssplan.plugins.expansions.ff._options import Options
from ssplan.plugins.expansions.ff._planner import NoAnswer, Plan, Planner
from ssplan.plugins.expansions.ff._search import Search
from ssplan.space import SearchSpace
from ssplan.task import GroundTask, Ints

_MOST_FAILURES_IN_A_ROW = 3


class Rollout(Expansion):
    def __init__(self, space: SearchSpace, options: Options, likely_first: bool) -> None:
        super().__init__(space, options)
        if not isinstance(space.ssp, GroundSSP):
            raise UsageError("the FF expansions need the SSP of a ground task, such as a PPDDL model has")
        self._ssp = space.ssp
        self._tied: Expansion = space.context.build("expansion", "tied", space)
        self._binary = find_binary(options.binary)
        self._name = "the built-in FF search" if self._binary is None else f"FF ({self._binary})"
        self._counts = dict.fromkeys(("ff_calls", "ff_plans", "ff_dead_ends", "ff_failures"), 0)
        self._failures_in_a_row = 0
        self._folders = ExitStack()
        task = self._ssp.task
        self._search = Search(task, options.states, space.monitor)
        self._all_outcomes = self._search if self._binary is None else self._planner(task)
        self._most_likely = self._likely_planner(task) if likely_first else None
        log.info(f"Rollouts use {self._name}.")

    def expand(self, state: int) -> int:
        if self._failures_in_a_row < _MOST_FAILURES_IN_A_ROW:
            try:
                plan = self._plan(self._ssp.state_facts(state))
            except NoAnswer as failure:
                self._report(failure)
            else:
                self._failures_in_a_row = 0
                self._counts["ff_dead_ends" if plan is None else "ff_plans"] += 1
                if plan is None:
                    return self.space.mark_dead_end(state)
                if self._follow(state, plan):
                    return 0
        return self._tied.expand(state)

    def counters(self) -> dict[str, Any]:
        return {"ff_planner": self._binary or BUILT_IN} | self._counts

    def close(self) -> None:
        self._folders.close()

    def _planner(self, task: GroundTask) -> Planner:
        if self._binary is None:
            return Search(task, self.options.states, self.space.monitor)
        folder = Path(self._folders.enter_context(TemporaryDirectory(prefix="ssplan-ff-")))
        return ExternalFF(self._binary, task, folder, self.options.timeout, self.space.monitor)

    def _likely_planner(self, task: GroundTask) -> Planner:
        if not self.space.plain:
            return self._planner(most_likely(task))
        search = Search(task, self.options.states, self.space.monitor, likeliest_only=True)
        return search if self._binary is None else _Corrected(self._planner(most_likely(task)), search)

    def _plan(self, facts: Ints) -> Plan | None:
        """None only if no outcomes lead to a goal."""
        if self._most_likely is not None:
            self._counts["ff_calls"] += 1
            if (plan := self._most_likely.plan(facts)) is not None:
                return plan
        self._counts["ff_calls"] += 1
        plan = self._all_outcomes.plan(facts)
        # A false dead end would be a wrong value, so an outside program's word is not enough.
        if plan is None and self._binary is not None and self._search.plan(facts) is not None:
            raise NoAnswer("it called a state unsolvable from which a goal can be reached")
        return plan

    def _follow(self, start: int, plan: Plan) -> bool:
        """Makes the plan the policy, up to a state that is not on the fringe. False if it added nothing."""
        space = self.space
        path = cast(list[int], [start, *map(self._ssp.state_of, plan.states)])
        # Going on from a state's last visit leaves out cycles.
        steps = zip(pairwise(path), plan.actions, strict=True)
        following = {state: (action, successor) for (state, successor), action in steps if successor != state}
        state, extended = start, False
        while state in following:
            action, successor = following.pop(state)
            choice = self._choice_towards(state, action, successor)
            if choice is None:  # The objective forbids the step.
                break
            space.set_policy(state, choice)
            state, extended = successor, True
            if not space.is_fringe(state):
                break
        return extended

    def _choice_towards(self, state: int, action: int, successor: int) -> int | None:
        """The choice that pays least for its chance of leading there; under `plain`, the plan's own."""
        space = self.space
        offers = [
            (
                space.plain and space.action(choice) != action,
                space.cost(choice) / probability,
                -probability,
                choice,
            )
            for choice in space.choices_of(state)
            for outcome, probability in space.outcomes(choice)
            if outcome == successor
        ]
        return min(offers)[-1] if offers else None

    def _report(self, failure: NoAnswer) -> None:
        self._counts["ff_failures"] += 1
        self._failures_in_a_row += 1
        is_last = self._failures_in_a_row == _MOST_FAILURES_IN_A_ROW
        scope = "It is no longer called: every further state" if is_last else "This state"
        log.warning(f"No answer from {self._name}: {failure}. {scope} gets the expansion 'tied'.")


@attrs.frozen
class _Corrected:
    """Plans for the likeliest successors, with a program that knows only each draw's likeliest branch.

    Which outcomes coincide depends on the state, and a PDDL operator cannot say that. Where the two
    determinisations turn out to differ, the built-in search answers.
    """

    program: Planner
    search: Search

    def plan(self, facts: Ints) -> Plan | None:
        plan = self.program.plan(facts)
        return plan if plan is not None and self.search.allows(facts, plan) else self.search.plan(facts)


def most_likely(task: GroundTask) -> GroundTask:
    """The task in which every draw takes its most likely branch, the first of equal ones."""
    effects = task.effects
    count = len(effects.draw_conditions)
    draws = np.repeat(np.arange(count), np.diff(effects.branch_starts))
    chosen = np.lexsort((-effects.branch_probabilities, draws))[effects.branch_starts[:-1]]
    certain = attrs.evolve(
        effects,
        branch_starts=np.arange(count + 1),
        branch_probabilities=np.ones(count),
        branch_effects=effects.branch_effects[chosen],
    )
    return attrs.evolve(task, effects=certain)
