"""Visits the reachable states of a small task, to learn exactly which values its numbers take."""

from ssplan.plugins.formats.ppddl.grounding.placeholders import Change
from ssplan.plugins.formats.ppddl.parsing.arithmetic import Number, evaluate, is_too_long
from ssplan.plugins.formats.ppddl.parsing.lifted_task import Atom
from ssplan.plugins.formats.ppddl.restating.circuit import ALWAYS
from ssplan.plugins.formats.ppddl.restating.model import NumericState, NumericTask
from ssplan.plugins.formats.ppddl.restating.steps import CLASH, Step

_Outcome = frozenset[int | tuple[Atom, Number | None]]
"""Added facts, `~fact` for deleted ones, and new values."""


class _StopError(Exception):
    def __init__(self, clashing: Atom | None = None) -> None:
        self.clashing = clashing


def explore(task: NumericTask) -> dict[Atom, list[Number | None]] | Atom | None:
    """The values; or a variable that is changed twice at once; or None if there is too much to visit."""
    try:
        return _Exploration(task).run()
    except _StopError as stop:
        return stop.clashing


class _Exploration:
    def __init__(self, task: NumericTask) -> None:
        self._task, self._steps_left = task, task.work.steps_left // 2
        self._facts: dict[int, int] = {}
        self._values: dict[Atom, Number | None] = {}

    def run(self) -> dict[Atom, list[Number | None]]:
        task = self._task
        found: dict[Atom, set[Number | None]] = {term: set() for term in task.terms}
        required = [task.circuit.required(action.precondition).items() for action in task.actions]
        seen, pending = set(task.initial), list(task.initial)
        while pending:
            state = pending.pop()
            self._facts, self._values = (
                dict(enumerate(state.facts)),
                dict(zip(task.terms, state.values, strict=True)),
            )
            self._spend(1 + (len(required) + len(state.facts) + len(state.values)) // 8)
            for term, value in self._values.items():
                found[term].add(value)
                if len(found[term]) > task.work.limits.max_values or is_too_long(value):
                    raise _StopError
            if self._holds(task.goal):
                continue
            for action, facts in zip(task.actions, required, strict=True):
                if facts <= self._facts.items() and self._holds(action.precondition):
                    fresh = set(map(self._successor, self._outcomes(action.step))) - seen
                    seen |= fresh
                    pending += fresh
        return {term: list(values) for term, values in found.items()}

    def _holds(self, term: int) -> bool:
        if term == ALWAYS:
            return True
        self._spend(2 * len(self._task.circuit.parts(term)))
        return self._task.circuit.may_hold(term, self._facts, self._values, {})

    def _outcomes(self, step: Step) -> set[_Outcome]:
        changes = [part for part in step.numeric if isinstance(part, Change)]
        for change in changes:
            if change.operator == CLASH:
                raise _StopError(change.term)
        values = [(change.term, evaluate(change.amount, self._values)) for change in changes]
        outcomes: set[_Outcome] = {frozenset([*step.adds, *(~fact for fact in step.deletes), *values])}
        for condition, branches in step.draws:
            if self._holds(condition):
                drawn = set().union(*(self._outcomes(branch) for _, branch in branches))
                self._spend(3 * len(outcomes) * len(drawn))
                outcomes = {outcome | each for outcome in outcomes for each in drawn}
        return outcomes

    def _successor(self, outcome: _Outcome) -> NumericState:
        self._spend(4 + (len(self._facts) + len(self._values)) // 4)
        variables, starts = self._task.circuit.fact_variables, self._task.encoded.variable_starts
        facts, values = list(self._facts.values()), dict(self._values)
        for part in outcome:
            if isinstance(part, tuple):
                values[part[0]] = part[1]
            elif part >= 0:
                facts[variables[part]] = part
            elif facts[variables[~part]] == ~part and ~part not in outcome:
                facts[variables[~part]] = int(starts[variables[~part]])
        return NumericState(tuple(facts), tuple(values.values()))

    def _spend(self, steps: int) -> None:
        self._task.work.monitor.poll()
        self._steps_left -= steps
        if self._steps_left < 0:
            raise _StopError
