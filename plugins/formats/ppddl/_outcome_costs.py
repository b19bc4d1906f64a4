"""The costs of an action's single outcomes, which a simulation needs and a search does not."""

from collections import defaultdict

import numpy as np

from ssplan.errors import InputError
from ssplan.ground import GroundSSP
from ssplan.task import TRUE, GroundTask

_Outcomes = dict[tuple[frozenset[int], float], float]
"""The probability of each pair of changes, as `fact` or `~fact`, and a cost."""


class OutcomeCosts:
    """Walks the effects of `itemised`, which has every atom, and has the cost as its only resource."""

    def __init__(self, itemised: GroundTask, searched: GroundTask, step_cost: float) -> None:
        self._task, self._searched, self._step_cost = itemised, searched, step_cost
        self._ssp = GroundSSP(itemised)
        self._actions = {name: action for action, name in enumerate(itemised.action_names)}
        self._inward, self._outward = _Translation(searched, itemised), _Translation(itemised, searched)

    def __call__(self, facts: list[int], action: int) -> list[tuple[list[int], float, float]]:
        state = self._inward(facts)
        number = self._ssp.state_of(state)
        assert number is not None
        root = self._task.action_effects[self._actions[self._searched.action_names[action]]]
        variables, starts = self._task.fact_variables, self._task.variable_starts
        found = []
        for (changes, cost), probability in self._outcomes(root, number).items():
            after = list(state)
            for change in sorted(changes):  # deletes first
                if change >= 0:
                    after[variables[change]] = change
                elif state[variables[~change]] == ~change:
                    after[variables[~change]] = int(starts[variables[~change]])
            found.append((self._outward(after), probability, self._step_cost + cost))
        return found

    def _outcomes(self, effect: int, state: int) -> _Outcomes:
        effects = self._task.effects
        cost = 0.0 if effects.uses is None else float(self._task.use_amounts[effects.uses[effect]].sum())
        outcomes = {
            (frozenset([*effects.adds[effect].tolist(), *(~effects.deletes[effect]).tolist()]), cost): 1.0
        }
        for draw in effects.draws[effect].tolist():
            condition = effects.draw_conditions[draw]
            if condition != TRUE and not self._ssp.holds(condition, state):
                continue
            before, outcomes = outcomes, defaultdict(float)
            for branch in range(effects.branch_starts[draw], effects.branch_starts[draw + 1]):
                weight = float(effects.branch_probabilities[branch])
                for (more, extra), chance in self._outcomes(effects.branch_effects[branch], state).items():
                    for (changes, cost), probability in before.items():
                        outcomes[changes | more, cost + extra] += probability * weight * chance
                    if len(outcomes) > self._task.max_outcomes:
                        raise InputError(
                            "with their own costs, an action's outcomes are past the limit max_outcomes."
                        )
        return outcomes


class _Translation:
    """From the states of one task to those of another, by the names of their atoms."""

    def __init__(self, source: GroundTask, target: GroundTask) -> None:
        facts = {atom: fact for fact, atom in enumerate(target.atoms) if atom is not None}
        self._images = np.array([facts.get(atom or "", -1) for atom in source.atoms], np.int32)
        self._variables = target.fact_variables
        # A variable that the source does not settle gets a fact that the source does not deny.
        self._defaults = target.variable_starts[:-1].copy()
        for fact in np.setdiff1d(np.arange(target.fact_count), self._images)[::-1]:
            self._defaults[self._variables[fact]] = fact
        constant = [facts[atom] for atom in source.static_atoms if atom in facts]
        self._defaults[self._variables[constant]] = constant

    def __call__(self, facts: list[int]) -> list[int]:
        images = self._images[facts]
        images = images[images >= 0]
        state = self._defaults.copy()
        state[self._variables[images]] = images
        return list(map(int, state))
