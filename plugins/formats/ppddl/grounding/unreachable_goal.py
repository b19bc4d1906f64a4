"""Names the atoms to blame where even the delete relaxation reaches no goal."""

from functools import cache
from itertools import product

from ssplan.monitor import Monitor
from ssplan.plugins.formats.ppddl.parsing.lifted_task import (
    EQUALITY,
    Atom,
    Formula,
    Junction,
    LiftedTask,
    Literal,
    Quantified,
)
from ssplan.task import TRUE, GroundTask, Ints

_MOST_NAMED = 3
_MOST_STEPS = 1_000_000

_Blame = list[tuple[Atom, bool]]
"""Atoms, each with the truth value that it never has."""


def unreachable_goal_notes(
    lifted: LiftedTask, task: GroundTask, atoms: list[Atom], reached_facts: Ints, monitor: Monitor
) -> list[str]:
    """No note or one. `task` and `atoms` are as `ground` returns them."""

    @cache
    def is_reached(formula: int) -> bool:
        monitor.poll()
        operands = reached_facts[task.formulas.literals[formula]].tolist()
        operands += map(is_reached, task.formulas.children[formula].tolist())
        return (any if task.formulas.is_or[formula] else all)(operands)

    if reached_facts[task.goal_facts].all() and (task.goal_formula == TRUE or is_reached(task.goal_formula)):
        return []
    # The ground goal no longer has the atoms that are static or never come up.
    blame = _GoalWalk(lifted, atoms, reached_facts, monitor).blame(lifted.goal, {}) or []
    names = [lifted.atom_name(atom) if truth else f"(not {lifted.atom_name(atom)})" for atom, truth in blame]
    if not names:
        return []
    listed = ", ".join(names[:_MOST_NAMED]) + (" and more" if len(names) > _MOST_NAMED else "")
    return [f"The goal asks for {listed}, which no initial state has and no applicable action achieves."]


class _GoalWalk:
    def __init__(self, lifted: LiftedTask, atoms: list[Atom], reached_facts: Ints, monitor: Monitor) -> None:
        self._lifted, self._monitor = lifted, monitor
        self._reached = dict(zip(atoms, reached_facts.reshape(-1, 2).tolist(), strict=True))
        self._steps = 0

    def blame(self, condition: Formula, binding: dict[int, int]) -> _Blame | None:
        """None if the condition may hold."""
        self._monitor.poll()
        self._steps += 1
        if isinstance(condition, Literal):
            atom = (condition.predicate, *(binding.get(~term, term) for term in condition.terms))
            holds = atom in self._lifted.certain_atoms
            if self._reached.get(atom, [not holds, holds])[condition.positive]:
                return None
            return [] if condition.predicate == EQUALITY else [(atom, condition.positive)]
        if isinstance(condition, Junction):
            parts = (self.blame(part, binding) for part in condition.parts)
        elif isinstance(condition, Quantified):
            slots = condition.variables
            bindings = (dict(zip(slots, row, strict=True)) for row in product(*slots.values()))
            parts = (self.blame(condition.body, binding | inner) for inner in bindings)
        else:
            return None

        failures: list[_Blame] = []
        for part in parts:
            if part is not None:
                failures.append(part)
            elif condition.is_or:
                return None
            if self._steps > _MOST_STEPS:
                break
        if condition.is_or:
            return min(failures, key=self._remoteness, default=[])
        return list(dict.fromkeys(each for part in failures for each in part)) if failures else None

    def _remoteness(self, blame: _Blame) -> tuple[int, ...]:
        """Of a disjunction, the part that comes nearest to holding says most. Static atoms only select."""
        static = sum(atom[0] not in self._lifted.fluents for atom, _ in blame)
        return not blame, static, len(blame), sum(not truth for _, truth in blame)
