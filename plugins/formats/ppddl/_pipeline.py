"""The stages from PPDDL text to a ground task.

Up to `encode` the task has a binary variable for each atom and stays as it is; the stages only narrow down
flags for its facts and actions. The first reductions are taken over here, where they save most: dead-end
pruning before grounding, and `sure-goal` and relevance before the variables are chosen.
"""

from functools import partial

import attrs
import numpy as np

from ssplan import log
from ssplan.monitor import Monitor
from ssplan.plugin import Selection
from ssplan.plugins.formats.ppddl._limits import Limits
from ssplan.plugins.formats.ppddl.grounding.costs import check_costs, drop_undefined
from ssplan.plugins.formats.ppddl.grounding.dead_end_schemas import without_dead_end_schemas
from ssplan.plugins.formats.ppddl.grounding.grounder import ground
from ssplan.plugins.formats.ppddl.grounding.unreachable_goal import unreachable_goal_notes
from ssplan.plugins.formats.ppddl.invariants.synthesis import Synthesis
from ssplan.plugins.formats.ppddl.invariants.variables import choose_variables, encode
from ssplan.plugins.formats.ppddl.parsing.sections import read_lifted_task
from ssplan.plugins.shared.task.reachability import reachable
from ssplan.reduction import Original
from ssplan.source import Reducer, Source
from ssplan.task import GroundTask, Ints

_MOST_ROUNDS = 3


def translate(source: Source, limits: Limits) -> GroundTask:
    reducer = source.reducer()
    task, original = _ground_task(source, limits, reducer)
    # The paper's planner drops these too, and `apply` runs nothing for it.
    idle = reducer.plain and reducer.chosen is None and reducer.take_over("idle-actions")
    if idle and (busy := idle.reduce(task)) is not task:
        task = attrs.evolve(busy, reductions=(*task.reductions, "idle-actions"))
    return reducer.apply(task, original)


def _ground_task(
    source: Source, limits: Limits, reducer: Reducer, *, checked: bool = True
) -> tuple[GroundTask, Original]:
    monitor, changed = source.monitor, []
    lifted = read_lifted_task(source, limits)
    if reducer.take_over("dead-end-pruning"):
        schemas, lifted = lifted.schemas, without_dead_end_schemas(lifted)
        changed += ["dead-end-pruning"] * (len(lifted.schemas) < len(schemas))
    task, atoms, names = ground(lifted, limits, monitor)
    if sure_goal := reducer.take_over("sure-goal"):
        kept = sure_goal.undominated(task)
        if not kept.all():
            task, names = task.with_actions(kept), names.select(np.flatnonzero(kept).astype(np.int32))
            changed.append("sure-goal")

    synthesis = Synthesis(task, atoms, monitor)
    groups, facts, actions = _narrow_to_possible(task, synthesis, monitor)
    source.notes.extend(unreachable_goal_notes(lifted, task, atoms, facts, monitor))
    actions = drop_undefined(task, actions, lifted, names)
    kept_atoms, dropped, original = facts[::2] & facts[1::2], [], None
    # The first does the work of the second too.
    taken = [(name, each) for name in ("relevance", "unread-atoms") if (each := reducer.take_over(name))]
    for name, relevance in taken[:1]:
        atom_count, action_count = kept_atoms.sum(), actions.sum()
        kept_atoms, facts, actions, ignored = relevance.narrow(task, facts, actions)
        dropped = [str(task.atoms[2 * atom + 1]) for atom in np.flatnonzero(ignored).tolist()]
        if kept_atoms.sum() < atom_count:
            original = partial(_with_every_atom, lifted.texts, source.costs, limits, tuple(changed))
        changed += [name] * bool(original or actions.sum() < action_count)

    variables = choose_variables(groups, kept_atoms, monitor)
    has_none = synthesis.can_be_empty(variables, actions)
    task, origins = encode(task, variables, has_none, 1 - facts[::2], actions, monitor)
    names = names.select(origins)
    task = check_costs(task, lifted, names, monitor) if checked else task
    return attrs.evolve(task, action_names=names, dropped_atoms=dropped, reductions=tuple(changed)), original


def _with_every_atom(
    texts: tuple[str, str], costs: str, limits: Limits, pruning: tuple[str, ...], monitor: Monitor
) -> GroundTask:
    """Grounds the task again, to follow a policy in it. Few runs need that, so none keeps it in memory."""
    source = Source(domain=texts[0], problem=texts[1], costs=costs, monitor=monitor)
    with log.silenced():
        return _ground_task(source, limits, Reducer(chosen=list(map(Selection, pruning))), checked=False)[0]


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
