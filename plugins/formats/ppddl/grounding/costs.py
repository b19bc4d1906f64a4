"""Deals with costs that are undefined or can be negative."""

import math

import attrs
import numpy as np

from ssplan import log
from ssplan.errors import InputError
from ssplan.monitor import Monitor
from ssplan.plugins.formats.ppddl.grounding.action_names import ActionNames
from ssplan.plugins.formats.ppddl.parsing.lifted_task import LiftedTask
from ssplan.plugins.formats.ppddl.parsing.syntax import cite, error
from ssplan.task import TRUE, GroundTask, Ints
from ssplan.tolerances import SAME_NUMBER

_STEPS_PER_ACTION = 200_000


def drop_undefined(task: GroundTask, reached_actions: Ints, lifted: LiftedTask, names: ActionNames) -> Ints:
    """The flags without the actions whose cost reads a function that has no value."""
    undefined = np.flatnonzero(np.isnan(task.action_costs) & (reached_actions != 0)).tolist()
    if not undefined:
        return reached_actions
    others = f" The same goes for {len(undefined) - 1:,} more." if len(undefined) > 1 else ""
    message = f"the action {names[undefined[0]]} is left out: its cost reads a function without a value."
    log.warning(cite(lifted.schemas[names.schema_number(undefined[0])].node, message + others))
    remaining = reached_actions.copy()
    remaining[undefined] = 0
    return remaining


def check_costs(task: GroundTask, lifted: LiftedTask, names: ActionNames, monitor: Monitor) -> GroundTask:
    """Refuses a cost that can be negative, and returns the task with bounds that are not."""

    def refuse(action: int, fault: str) -> InputError:
        return error(lifted.schemas[names.schema_number(action)].node, f"the action {names[action]} {fault}")

    for action in np.flatnonzero(~np.isfinite(task.action_costs))[:1].tolist():
        raise refuse(action, "has a cost that divides by zero or overflows.")
    doubtful = np.flatnonzero(task.minimum_costs < 0).tolist()
    for action in doubtful:
        fault = _NegativeCostSearch(task, action, monitor).run()
        if fault is not None:
            raise refuse(
                action,
                f"{fault} under --costs {task.cost_convention}, and costs must not be negative. "
                "With --costs unit every action costs 1.",
            )
    return attrs.evolve(task, minimum_costs=np.maximum(task.minimum_costs, 0)) if doubtful else task


class _NegativeCostSearch:
    """Branch and bound over the variables that an action's conditions read.

    The task's own bound lets every gain happen and no loss, although their conditions may be linked.
    """

    def __init__(self, task: GroundTask, action: int, monitor: Monitor) -> None:
        self._task, self._action, self._monitor = task, action, monitor
        self._facts: dict[int, int] = {}
        self._open_variable: int | None = None
        self._scale = abs(float(task.action_costs[action]))
        self._steps = 0

    def run(self) -> str | None:
        """What is wrong with the cost, or None."""
        task, action = self._task, self._action
        pending = [{int(task.fact_variables[fact]): int(fact) for fact in task.preconditions[action]}]
        while pending:
            self._facts, self._open_variable = pending.pop(), None
            if self._truth(task.precondition_formulas[action]) is False:
                continue
            least = task.action_costs[action] + self._bounds(task.action_effects[action])[0]
            if least >= -SAME_NUMBER * self._scale:
                continue
            variable = self._open_variable
            if variable is None:
                return f"can have the negative cost {least:g}"
            if self._steps > _STEPS_PER_ACTION:
                return "has gains that may outweigh its costs"
            facts = range(task.variable_starts[variable], task.variable_starts[variable + 1])
            pending += [self._facts | {variable: fact} for fact in facts]
        return None

    def _bounds(self, effect: int) -> tuple[float, bool]:
        """A lower bound on an effect's expected cost, and whether it has any costs at all."""
        self._monitor.poll()
        self._steps += 1
        effects = self._task.effects
        parts = [float(effects.costs[effect])]
        has_costs = parts[0] != 0
        self._scale = max(self._scale, abs(parts[0]))
        for draw in effects.draws[effect]:
            open_before = self._open_variable
            truth = self._truth(effects.draw_conditions[draw])
            expected, matters = 0.0, False
            if truth is not False:
                for branch in range(effects.branch_starts[draw], effects.branch_starts[draw + 1]):
                    least, costly = self._bounds(effects.branch_effects[branch])
                    expected += effects.branch_probabilities[branch] * least
                    matters |= costly
            if not matters:
                self._open_variable = open_before
            has_costs |= matters
            parts.append(expected if truth else min(expected, 0.0))
        return math.fsum(parts), has_costs

    def _truth(self, formula: int) -> bool | None:
        """None if the facts so far leave it open; a variable that is to blame is then noted."""
        if formula == TRUE:
            return True
        self._steps += 1
        formulas = self._task.formulas
        open_before = self._open_variable
        values = [self._literal_truth(literal) for literal in formulas.literals[formula].tolist()]
        values += [self._truth(child) for child in formulas.children[formula]]
        is_or = bool(formulas.is_or[formula])
        if is_or in values:
            self._open_variable = open_before
            return is_or
        return None if None in values else not is_or

    def _literal_truth(self, literal: int) -> bool | None:
        fact = max(literal, ~literal)
        variable = int(self._task.fact_variables[fact])
        if variable in self._facts:
            return (self._facts[variable] == fact) == (literal >= 0)
        if self._open_variable is None:
            self._open_variable = variable
        return None
