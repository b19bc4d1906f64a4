"""Generates small tasks that are awkward for a planner.

A token moves between a few places, which gives the task a finite-domain variable, cycles and dead ends,
and actions read and write a few flags on the way.
"""

import random
from fractions import Fraction
from itertools import pairwise
from typing import Any

from ssplan.testing._task import Action, Task, Tree

_COST_MENUS = ("1", "1", "1 2 5", "0 1 1", "0 0 0 1 3", "0 1/4 1 7", "1 30 1000")
_SPLITS = ("1/2 1/2", "9/10 1/10", "1/5 3/10 1/2", "1/3", "3/4", "1/3 1/3", "99/100 1/100")
_RARE_SPLITS = ("1/1000000", "999999/1000000 1/1000000", "1/1000000 999999/1000000", "1/1000 999/1000")
_ATTEMPTS = 20


def generate_task(seed: int, *, conditional_effects: bool = True) -> Task:
    """The same task for the same seed, with up to about fifty states.

    Among them are zero costs and cycles of them, dead ends, conditional effects and costs, negation,
    disjunction, several initial states, and probabilities down to 1e-6.
    """
    source = random.Random(seed)
    # Most random tasks are trivial or hopeless, and one in ten is enough of those.
    for _ in range(1 if source.random() < 0.1 else _ATTEMPTS):
        task = _Generator(source, conditional_effects).task()
        if len(task.graph) >= 5 and None in task.graph.values():
            break
    return task


class _Generator:
    def __init__(self, source: random.Random, conditional_effects: bool) -> None:
        self._random = source
        self._places = [f"(at{number})" for number in range(source.randint(2, 6))]
        self._flags = [f"(flag{number})" for number in range(source.randint(1, 3))]
        self._costs = [Fraction(cost) for cost in source.choice(_COST_MENUS).split()]
        self._splits = _SPLITS + _RARE_SPLITS if self._chance(0.25) else _SPLITS
        self._pitfalls = ["(stuck)"] * source.choice([0, 1, 1, 6, 12])
        self._is_strips = self._chance(0.4)
        self._conditional = conditional_effects and not self._is_strips

    def task(self) -> Task:
        pick, places = self._random.choice, self._places
        moves = [(place, None) for place in places[:-1] for _ in range(pick([0, 1, 2, 2, 3]))]
        bodies = [self._move(*move) for move in [*moves, *pairwise(places)]]
        bodies += [self._switch() for _ in range(self._random.randint(1, 3))]
        if 0 in self._costs and self._chance(0.6):
            here, there = self._random.sample(places, 2)
            bodies += [(a, ("and", ("not", a), b)) for a, b in ((here, there), (there, here))]
        self._random.shuffle(bodies)
        start: Tree = places[0]
        if self._chance(0.15):
            start = ("probabilistic", Fraction(3, 4), places[0], Fraction(1, 4), pick(places))
        return Task(
            init=("and", start, *(flag for flag in self._flags if self._chance(0.4))),
            goal=("and", places[-1], *(self._condition() for _ in range(pick([0, 1, 1, 2])))),
            actions=tuple(Action(f"a{number}", *body) for number, body in enumerate(bodies)),
            penalty=pick([500, 500, 20, 4, 100_000]),
        )

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _literal(self, negated: float) -> Tree:
        flag = self._random.choice(self._flags)
        return ("not", flag) if self._chance(negated) else flag

    def _condition(self) -> Tree:
        if self._is_strips or self._chance(0.7):
            return self._literal(0 if self._is_strips else 0.3)
        other = self._random.choice([self._literal(0.3), ("and", self._literal(0.3), self._literal(0.3))])
        return ("or", self._literal(0.3), self._random.choice([other, other, *self._places[:1]]))

    def _draw(self, branch: Any) -> Tree:
        """`branch(n)` makes the nth branch."""
        split = map(Fraction, self._random.choice(self._splits).split())
        return ("probabilistic", *(part for n, chance in enumerate(split) for part in (chance, branch(n))))

    def _side_effect(self) -> Tree:
        effect = self._draw(lambda _: self._literal(0.4)) if self._chance(0.4) else self._literal(0.4)
        if not (self._conditional and self._chance(0.5)):
            return effect
        return ("when", self._condition(), ("and", effect, self._payment()) if self._chance(0.3) else effect)

    def _payment(self) -> Tree:
        return ("pay", self._random.choice(self._costs))

    def _move(self, here: str, there: str | None) -> tuple[Tree, Tree]:
        def branch(number: int) -> Tree:
            target = there if there and number == 0 else self._random.choice(self._places + self._pitfalls)
            return ("and", ("not", here), target, *([self._literal(0.5)] if self._chance(0.2) else []))

        conditions = [self._condition()] if self._chance(0.3) else []
        effects = [self._draw(branch) if self._chance(0.6 + len(self._pitfalls) / 36) else branch(0)]
        effects += [self._side_effect()] if self._chance(0.3) else []
        return ("and", here, *conditions), ("and", *effects, self._payment())

    def _switch(self) -> tuple[Tree, Tree]:
        conditions = [self._random.choice(self._places)] if self._chance(0.6) else []
        conditions += [self._condition()] if self._chance(0.3) else []
        effects = [self._side_effect() for _ in range(self._random.randint(1, 2))]
        return ("and", *conditions), ("and", *effects, self._payment())
