"""Shares work among `auto`'s generators, and keeps the cost partitions that do best on samples."""

import math
from collections.abc import Callable

import attrs
import numpy as np

from ssplan import tolerances
from ssplan.context import Context
from ssplan.plugins.heuristics._estimator import initial_facts
from ssplan.plugins.heuristics.auto._landmark_generator import LandmarkGenerator
from ssplan.plugins.heuristics.auto._pattern_generators import SMALL, PatternGenerators
from ssplan.plugins.heuristics.operator_counting._regrouped import RegroupedOperatorCounting
from ssplan.plugins.heuristics.pdbs._cegar import Effort
from ssplan.plugins.heuristics.pdbs._lookup_tables import Combination, TreeTable
from ssplan.plugins.heuristics.pdbs._max_lookup import MaxLookup
from ssplan.task import Floats, Ints

FIRST_REVISION = 500_000
"""About 5 ms of search. An earlier revision is given the budget of one at this time."""
GENERATORS = ("all-goals", "each-goal", "risk", "cartesian", "landmarks")

_FIRST_SHARE = 1 / 12
_LEAST_SHARE, _MOST_SHARE = 1 / 24, 1 / 6
_MOST_PARTITIONS = 24
_WORK_IN_PYTHON = 20_000
# Landmarks suit the state that they were found for, so most samples are kept back to judge them by.
_MOST_LANDMARK_TARGETS = 32
# The share of the samples that a partition must raise, for each of its tables.
_WORTH_OF_A_LOOK_UP = 0.001
_LOOK_UPS_IN_A_TREE = 8
_BETTER = 1 + 1e-6

_Patterns = Callable[[Ints, Effort], list[Combination]]


@attrs.define(eq=False, repr=False, slots=False)
class _Account:
    name: str
    generator: _Patterns | LandmarkGenerator
    grows: bool
    """Whether more work goes into larger projections, rather than into more partitions."""
    weight: float = 1
    """Scales its share."""
    share: float = _FIRST_SHARE
    """Of the search's work."""
    credit: float = 0
    work_per_projection: float = 8
    """The generator's whole work, in units of what it may spend on one projection."""


class Portfolio:
    def __init__(
        self,
        context: Context,
        generators: PatternGenerators,
        only: str | None = None,
        landmarks: LandmarkGenerator | None = None,
        *,
        cartesian: bool = True,
    ) -> None:
        self._context = context
        self.landmark_program: RegroupedOperatorCounting | None = None
        """h-roc with landmarks, once there are some."""
        self._start = initial_facts(context)
        self._kept = [generators.potentials(self._start[None])]
        self.tables = MaxLookup(context, self._kept)
        accounts = [
            _Account("all-goals", generators.all_goals, grows=True, weight=4),
            _Account("each-goal", generators.each_goal, grows=True, weight=0.5),
            _Account("each-goal", generators.each_goal, grows=False),
            _Account("risk", generators.risks, grows=False),
        ]
        if cartesian:
            accounts.append(_Account("cartesian", generators.cartesian, grows=True))
        if landmarks is not None:
            accounts.append(_Account("landmarks", landmarks, grows=False))
        self._accounts = [account for account in accounts if only in (None, account.name)]
        self._made = dict.fromkeys(GENERATORS, 0)

    def counters(self) -> dict[str, int]:
        made = {f"{name.replace('-', '_')}_partitions": count for name, count in self._made.items()}
        return self.tables.counters() | made

    def grow(self, reached: Ints, generated: Ints, search_work: int) -> bool:
        """Takes samples of the states that the policy reached and of all. Returns whether it got stronger."""
        samples = np.concatenate([self._start[None], reached, generated])
        targets = samples[: 1 + len(reached)]
        values = {combination: self._values(combination, samples) for combination in self._kept}
        before = np.max([np.zeros(len(samples)), *values.values()], axis=0)
        for account in self._accounts:
            budget = account.weight * account.share * max(search_work, FIRST_REVISION)
            account.credit += budget
            if account.credit > 0:
                if isinstance(account.generator, LandmarkGenerator):
                    # They are held to what patterns have just reached, since look-ups of them cost more.
                    before = np.max([before, *values.values()], axis=0)
                    made = self._find_landmarks(account, account.generator, targets)
                else:
                    made = self._spend(account, account.generator, budget, targets)
                self._made[account.name] += len(made)
                values |= {combination: self._values(combination, samples) for combination in made}
                after = np.max([before, *(values[combination] for combination in made)], axis=0)
                improved = (after > before * _BETTER).mean()
                account.share *= 2 if improved > 0.25 else 1 if improved > 0.1 else 0.5
                account.share = min(max(account.share, _LEAST_SHARE), _MOST_SHARE)
        old, self._kept = self._kept, _select(values)
        self.tables = MaxLookup(self._context, self._kept)
        return not set(self._kept) <= set(old)

    def _spend(
        self, account: _Account, generator: _Patterns, budget: float, targets: Ints
    ) -> list[Combination]:
        monitor = self._context.monitor
        made: list[Combination] = []
        aim = 0 if account.grows else 1
        while account.credit > 0:
            start = monitor.work
            projection = max(budget / account.work_per_projection, SMALL) if account.grows else SMALL
            effort = Effort(int(projection), start + int(2 * budget) + 10 * SMALL)
            made += generator(np.roll(targets, aim, axis=0), effort)
            aim += 1
            spent = monitor.work - start + _WORK_IN_PYTHON
            account.credit -= spent
            account.work_per_projection = max(math.sqrt(account.work_per_projection * spent / projection), 1)
        return made

    def _find_landmarks(
        self, account: _Account, landmarks: LandmarkGenerator, targets: Ints
    ) -> list[Combination]:
        monitor = self._context.monitor
        made: list[Combination] = []
        end = monitor.work + account.credit
        for aim in range(min(len(targets), _MOST_LANDMARK_TARGETS)):
            made += landmarks.partitions(np.roll(targets, -aim, axis=0))
            end -= _WORK_IN_PYTHON
            if monitor.work >= end:
                break
        made.append(landmarks.renew(targets))
        self.landmark_program = landmarks.counting
        account.credit = min(end - monitor.work, 0)
        return made

    def _values(self, combination: Combination, samples: Ints) -> Floats:
        cap = min(self._context.objective.give_up_cost, tolerances.LARGEST_COST)
        return np.minimum(MaxLookup(self._context, [combination]).values(samples), cap)


def _look_ups(combination: Combination) -> int:
    tables = [*combination.summands, *combination.factors]
    return sum(_LOOK_UPS_IN_A_TREE if isinstance(table, TreeTable) else 1 for table in tables)


def _select(candidates: dict[Combination, Floats]) -> list[Combination]:
    """Greedily by relative gain, those that raise the first sample or enough of the others."""
    combinations, values = list(candidates), np.array(list(candidates.values()))
    look_ups = np.array([2 + _look_ups(each) for each in combinations])
    chosen: list[Combination] = []
    best = np.zeros(values.shape[-1])
    while combinations and len(chosen) < _MOST_PARTITIONS:
        raised = values > best * _BETTER
        worthy = raised[:, 0] | (raised.mean(axis=1) > _WORTH_OF_A_LOOK_UP * look_ups)
        if not worthy.any():
            break
        gains = np.divide(values - best, values, where=raised, out=np.zeros_like(values)).sum(axis=1)
        index = int((gains * worthy).argmax())
        chosen.append(combinations[index])
        best = np.maximum(best, values[index])
    return chosen
