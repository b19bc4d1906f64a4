"""The all-outcomes determinisation of a ground task, as operators that can be written out and replayed.

An action becomes an operator for each combination of its draws' branches. Where those are too many it stays
one operator, whose branches are conditions on *selectors*: added variables that the planner sets at will.
"""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, product
from typing import NamedTuple, TypeAlias

from ssplan.monitor import Monitor
from ssplan.plugins.expansions.ff._planner import NoAnswer, Plan
from ssplan.task import TRUE, GroundTask, Ints

_MOST_OUTCOMES = 16
_MOST_OPERATORS = 100_000


class Junction(NamedTuple):
    is_or: bool
    parts: tuple["Condition", ...]


Condition: TypeAlias = int | Junction
"""An integer is `fact` where it must hold, and `~fact` where it must not."""
Conjunction: TypeAlias = tuple[Condition, ...]


class Change(NamedTuple):
    conditions: Conjunction
    fact: int
    is_add: bool = True


class Operator(NamedTuple):
    action: int | None
    """None for an operator that sets a selector."""
    action_name: str
    precondition: Conjunction
    adds: list[Change]


class Determinisation:
    def __init__(self, task: GroundTask, monitor: Monitor) -> None:
        if task.formulas.is_circuit:
            raise NoAnswer("the task's conditions are too large to be written out for it")
        self._task, self._monitor = task, monitor
        self.atoms = list(task.atoms)
        self.variables: list[int] = task.fact_variables.tolist()
        """Each fact's variable."""
        self.starts: list[int] = task.variable_starts.tolist()
        self.goal: Conjunction = (*task.goal_facts.tolist(), *self._conjunction(task.goal_formula))
        self._selectors: dict[tuple[int, int], int] = {}
        self.operators = list(islice(self._operators(), _MOST_OPERATORS + 1))
        if len(self.operators) > _MOST_OPERATORS:
            raise NoAnswer(f"the task's more than {_MOST_OPERATORS:,} outcomes are too many for it")

    def _operators(self) -> Iterator[Operator]:
        """Adds the selectors to the facts as it goes."""
        task = self._task
        for action, root in enumerate(task.action_effects.tolist()):
            formula = self._conjunction(task.precondition_formulas[action])
            precondition = (*task.preconditions[action].tolist(), *formula)
            selected = Counter[int]() if self._outcome_count(root) > _MOST_OUTCOMES else None
            for changes in self._outcomes(root, (), selected):
                if changes:
                    yield Operator(action, task.action_names[action], precondition, self._as_adds(changes))
        for fact in range(task.fact_count, len(self.atoms)):
            yield Operator(None, str(self.atoms[fact]), (), [Change((), fact)])

    def extend(self, facts: Ints) -> list[int]:
        """The state with every selector at its default."""
        return [*facts.tolist(), *self.starts[len(facts) : -1]]

    def replay(self, state: list[int], operators: list[Operator]) -> Plan:
        """The task's states along a plan, which is checked."""
        actions, states = [], []
        for operator in operators:
            self._monitor.poll()
            if not self._all_hold(operator.precondition, state):
                raise NoAnswer(f"its plan applies {operator.action_name} where that is not applicable")
            before, state = state, state.copy()
            for conditions, fact, _ in operator.adds:
                if self._all_hold(conditions, before):
                    state[self.variables[fact]] = fact
            if operator.action is not None:
                actions.append(operator.action)
                states.append(state[: self._task.variable_count])
        if not self._all_hold(self.goal, state):
            raise NoAnswer("its plan does not reach a goal")
        return Plan(actions, states)

    def _all_hold(self, conditions: Conjunction, state: list[int]) -> bool:
        return all(self._holds(condition, state) for condition in conditions)

    def _holds(self, condition: Condition, state: list[int]) -> bool:
        if isinstance(condition, Junction):
            return (any if condition.is_or else all)(self._holds(part, state) for part in condition.parts)
        fact = max(condition, ~condition)
        return (state[self.variables[fact]] == fact) == (condition >= 0)

    def _conjunction(self, formula: int) -> Conjunction:
        if formula == TRUE:
            return ()
        self._monitor.poll()
        formulas = self._task.formulas
        children = [Junction(False, self._conjunction(child)) for child in formulas.children[formula]]
        parts = (*formulas.literals[formula].tolist(), *children)
        return (Junction(True, parts),) if formulas.is_or[formula] else parts

    def _branches(self, draw: int) -> Ints:
        effects = self._task.effects
        return effects.branch_effects[effects.branch_starts[draw] : effects.branch_starts[draw + 1]]

    def _outcome_count(self, effect: int) -> int:
        self._monitor.poll()
        draws = self._task.effects.draws[effect]
        return math.prod(sum(map(self._outcome_count, self._branches(draw))) for draw in draws)

    def _outcomes(self, effect: int, above: Conjunction, selected: Counter[int] | None) -> list[list[Change]]:
        """With `selected`, which counts the selectors in use by their sizes, there is just one outcome."""
        self._monitor.poll()
        effects = self._task.effects
        own = [Change(above, fact) for fact in effects.adds[effect].tolist()]
        own += [Change(above, fact, False) for fact in effects.deletes[effect].tolist()]
        factors = [[own]]
        for draw in effects.draws[effect]:
            conditions, branches = (
                above + self._conjunction(effects.draw_conditions[draw]),
                self._branches(draw),
            )
            if selected is None or len(branches) == 1:
                factors.append([*chain(*(self._outcomes(each, conditions, selected) for each in branches))])
            else:
                selected[len(branches)] += 1
                first = self._selector(len(branches), selected[len(branches)])
                for fact, branch in enumerate(branches, first):
                    factors.append(self._outcomes(branch, (*conditions, fact), selected))
        return [list(chain(*combination)) for combination in product(*factors)]

    def _selector(self, size: int, number: int) -> int:
        """The selector's first fact."""
        if (size, number) not in self._selectors:
            self._selectors[size, number] = len(self.atoms)
            self.atoms += [f"(:select{size} :draw{number} :branch{value})" for value in range(size)]
            self.variables += [len(self.starts) - 1] * size
            self.starts.append(len(self.atoms))
        return self._selectors[size, number]

    def _as_adds(self, changes: list[Change]) -> list[Change]:
        """A delete adds the default, if its fact holds and no add names its variable."""
        adds = [change for change in changes if change.is_add]
        resets = []
        for conditions, fact, is_add in changes:
            if not is_add:
                self._monitor.poll()
                variable = self.variables[fact]
                rivals = [add.conditions for add in adds if self.variables[add.fact] == variable]
                if () not in rivals:
                    unopposed = [negation(Junction(False, rival)) for rival in rivals]
                    resets.append(Change((*conditions, fact, *unopposed), self.starts[variable]))
        return adds + resets


def negation(condition: Condition) -> Condition:
    if isinstance(condition, Junction):
        return Junction(not condition.is_or, tuple(map(negation, condition.parts)))
    return ~condition
