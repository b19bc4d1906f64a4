"""Drops the variables, and the actions, that cannot matter to the goal or the cost."""

from typing import NamedTuple

import attrs
import numpy as np

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.reductions import BISIMULATION, UNDER_BUDGETS
from ssplan.reduction import Reduction
from ssplan.task import GroundTask, Ints

_MOST_ROUNDS = 3


class Narrowed(NamedTuple):
    """Flags for what is left."""

    variables: Ints
    facts: Ints
    actions: Ints
    ignored: Ints
    """The variables that could change and are dropped, unless they matter and have stopped changing."""


class Relevance(Reduction):
    order = -31
    _keeps_every_action = False

    def narrow(self, task: GroundTask, facts: Ints, actions: Ints) -> Narrowed:
        """Narrows down flags for the reachable facts and actions. A format may call it on a task of its own.

        Without an action some variables stop changing, and then others stop mattering.
        """
        from ssplan.plugins.reductions.relevance._backchaining import relevant
        from ssplan.plugins.shared.task.reachability import reachable

        changing = changed = _changing(task, facts)
        rounds = []
        for _ in range(_MOST_ROUNDS):
            count = actions.sum()
            variables, actions = relevant(task, changing, actions, self._keeps_every_action, self.monitor)
            rounds.append(variables)
            if actions.sum() == count:
                break
            facts, actions = reachable(task, actions, self.monitor)
            changing = _changing(task, facts)
        return Narrowed(
            variables & changing, facts, actions, changed & ~np.where(changing, variables, rounds[0])
        )

    def reduce(self, task: GroundTask) -> GroundTask:
        """A variable that is dropped keeps its numbers, but loses its atoms and stays at its default."""
        from ssplan.plugins.shared.task.reachability import reachable

        everything = np.ones(task.action_count, np.int32)
        variables, facts, actions, _ = self.narrow(task, *reachable(task, everything, self.monitor))
        task, dropped = task.with_actions(actions), _changing(task, facts) > variables
        if not dropped.any():
            return task
        written, hidden = variables[task.fact_variables] > 0, dropped[task.fact_variables]
        adds, deletes = task.effects.adds, task.effects.deletes
        return attrs.evolve(
            task,
            atoms=[None if hide else atom for atom, hide in zip(task.atoms, hidden.tolist(), strict=True)],
            initial_states=np.where(dropped, task.variable_starts[:-1], task.initial_states),
            effects=attrs.evolve(
                task.effects,
                adds=adds.where(written[adds.items]),
                deletes=deletes.where(written[deletes.items]),
            ),
        )


class UnreadAtoms(Relevance):
    order = -30
    _keeps_every_action = True


def _changing(task: GroundTask, facts: Ints) -> Ints:
    """Flags for the variables that have several of the flagged facts."""
    return (np.bincount(task.fact_variables[facts > 0], minlength=task.variable_count) > 1).astype(np.int32)


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    helpful = "Drops actions that cannot help towards the goal, and atoms that the others do not read."
    unread = "Drops atoms that neither the goal nor any action depends on."
    return [
        Plugin("reduction", "relevance", Relevance, helpful, keeps=UNDER_BUDGETS),
        Plugin("reduction", "unread-atoms", UnreadAtoms, unread, keeps=BISIMULATION),
    ]
