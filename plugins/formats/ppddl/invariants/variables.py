"""Chooses the finite-domain variables, and restates a task in them."""

import heapq

import attrs
import numpy as np

from ssplan.monitor import Monitor
from ssplan.plugins.formats.ppddl.invariants.encoding import Encoder
from ssplan.task import GroundTask, Ints


def choose_variables(groups: list[list[int]], kept_atoms: Ints, monitor: Monitor) -> list[list[int]]:
    """Covers the flagged atoms, each time with the mutex group that has most of those that are left."""
    uncovered = kept_atoms.tolist()
    queue = [(-len(group), number, group) for number, group in enumerate(groups)]
    heapq.heapify(queue)
    variables = []
    while queue:
        monitor.poll()
        _, number, group = heapq.heappop(queue)
        left = [atom for atom in group if uncovered[atom]]
        if len(left) == len(group):
            variables.append(group)
            for atom in group:
                uncovered[atom] = False
        elif len(left) > 1:
            heapq.heappush(queue, (-len(left), number, left))
    return sorted(variables + [[atom] for atom, flag in enumerate(uncovered) if flag])


def encode(
    task: GroundTask,
    variables: list[list[int]],
    has_none: list[bool],
    always_true: Ints,
    allowed_actions: Ints,
    monitor: Monitor,
) -> tuple[GroundTask, Ints]:
    """The task over `variables`, and the old number of each of its actions, whose names it lacks.

    An atom that is in no variable is taken to be false, unless `always_true` flags it.
    """
    atom_facts = [-1] * task.variable_count
    starts = [0]
    atoms: list[str | None] = []
    for members, none in zip(variables, has_none, strict=True):
        monitor.poll()
        atoms += [None] * none
        for atom in members:
            atom_facts[atom] = len(atoms)
            atoms.append(task.atoms[2 * atom + 1])
        starts.append(len(atoms))

    encoder = Encoder(task, atom_facts, always_true.tolist(), starts, has_none, monitor)
    actions, arrays = encoder.run(allowed_actions)
    states, probabilities = _initial_states(task, atom_facts, starts, monitor)
    constants = [str(task.atoms[2 * atom + 1]) for atom in np.flatnonzero(always_true).tolist()]
    encoded = attrs.evolve(
        task,
        variable_starts=starts,
        atoms=atoms,
        static_atoms=[*task.static_atoms, *constants],
        initial_states=states,
        initial_probabilities=probabilities,
        action_names=(),
        **arrays,
    )
    return encoded, actions


def _initial_states(
    task: GroundTask, atom_facts: list[int], starts: list[int], monitor: Monitor
) -> tuple[Ints, list[float]]:
    """States that differ only in dropped atoms become one."""
    facts, defaults = np.array(atom_facts, np.int32), np.array(starts[:-1], np.int32)
    fact_variables = np.repeat(np.arange(len(defaults)), np.diff(starts))
    has_fact = facts >= 0
    states: dict[bytes, float] = {}
    for old, probability in zip(task.initial_states, task.initial_probabilities.tolist(), strict=True):
        monitor.poll()
        holding = facts[(old & has_fact).astype(bool)]
        state = defaults.copy()
        state[fact_variables[holding]] = holding
        key = state.tobytes()
        states[key] = states.get(key, 0.0) + probability
    rows = np.frombuffer(bytearray().join(states), np.int32).reshape(len(states), len(defaults))
    return rows, list(states.values())
