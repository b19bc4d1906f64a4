"""The stages from PPDDL text to a ground task.

Up to `encode` the task has a binary variable for each atom and stays as it is; the stages only narrow down
flags for its facts and actions.
"""

import attrs
import numpy as np

from ssplan.monitor import Monitor
from ssplan.plugins.formats.ppddl._forget import forgettable
from ssplan.plugins.formats.ppddl._hopeless import without_hopeless_schemas
from ssplan.plugins.formats.ppddl._limits import Limits
from ssplan.plugins.formats.ppddl._reach import reachable, relevant
from ssplan.plugins.formats.ppddl._symmetry import with_symmetries
from ssplan.plugins.formats.ppddl.grounding.costs import check_costs, drop_undefined
from ssplan.plugins.formats.ppddl.grounding.grounder import ground
from ssplan.plugins.formats.ppddl.invariants.synthesis import Synthesis
from ssplan.plugins.formats.ppddl.invariants.variables import choose_variables, encode
from ssplan.plugins.formats.ppddl.parsing.sections import read_lifted_task
from ssplan.source import Source
from ssplan.task import GroundTask, Ints

_MOST_ROUNDS = 3


def translate(source: Source, limits: Limits) -> GroundTask:
    monitor = source.monitor
    accelerate = source.prune and not source.plain

    model = read_lifted_task(source, limits)
    if accelerate:
        model = without_hopeless_schemas(model)
    task, atoms, names = ground(model, limits, monitor)

    synthesis = Synthesis(task, atoms, monitor)
    groups, facts, actions = _narrow_to_possible(task, synthesis, monitor)
    actions = drop_undefined(task, actions, model, names)
    kept_atoms = facts[::2] & facts[1::2]
    if source.prune:
        kept_atoms, facts, actions = _narrow_to_relevant(task, facts, actions, monitor)

    variables = choose_variables(groups, kept_atoms, monitor)
    has_none = synthesis.can_be_empty(variables, actions)
    task, origins = encode(task, variables, has_none, 1 - facts[::2], actions, source)
    names = names.select(origins)

    task = attrs.evolve(check_costs(task, model, names, monitor), action_names=names)
    if accelerate:
        task = attrs.evolve(task, forgettable=forgettable(task, monitor))
        task = with_symmetries(task, monitor)
    return task


def _narrow_to_possible(
    task: GroundTask, synthesis: Synthesis, monitor: Monitor
) -> tuple[list[list[int]], Ints, Ints]:
    """The mutex groups, the facts and the actions. Ruling out an action can prove further mutexes."""
    facts, actions = reachable(task, np.ones(task.action_count, np.int32), monitor)
    groups: dict[tuple[int, ...], list[int]] = {}
    for _ in range(_MOST_ROUNDS):
        count = actions.sum()
        groups.update((tuple(group), group) for group in synthesis.mutex_groups(facts[1::2], actions))
        if actions.sum() == count:
            break
        facts, actions = reachable(task, actions, monitor)
    return list(groups.values()), facts, actions


def _narrow_to_relevant(
    task: GroundTask, facts: Ints, actions: Ints, monitor: Monitor
) -> tuple[Ints, Ints, Ints]:
    """The atoms, the facts and the actions. Without an action some atoms no longer change."""
    for _ in range(_MOST_ROUNDS):
        count = actions.sum()
        atoms, actions = relevant(task, facts, actions, monitor)
        if actions.sum() == count:
            break
        facts, actions = reachable(task, actions, monitor)
    return atoms & facts[::2] & facts[1::2], facts, actions
