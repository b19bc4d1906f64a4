"""Finds objects that the actions and the goal treat alike, whatever the initial state says of them.

An object's *roles* are its atoms with the object left out, such as `(at truck _)`. Objects with the same
roles are candidates, and exchanging two of them is then checked on the ground task.
"""

from collections import defaultdict
from collections.abc import Collection

import attrs
import numpy as np

from ssplan.monitor import Monitor
from ssplan.plugins.reductions.symmetry._exchange import ExchangeCheck
from ssplan.task import GroundTask, Ints

_STEP_BUDGET = 20_000_000
_CLASSES_TRIED = 8  # for one object
_MOST_STATES = 4_000
_MOST_STATE_FACTS = 100_000


def with_symmetries(task: GroundTask, monitor: Monitor) -> GroundTask:
    """The task with `interchangeable`, and every permutation of its initial states, if there are any."""
    # Dropping a variable can make initial states equal, and each must keep its place among its images.
    chances: dict[bytes, float] = defaultdict(float)
    for state, chance in zip(task.initial_states, task.initial_probabilities.tolist(), strict=True):
        chances[state.tobytes()] += chance
    states, classes = _rows(chances), []
    for table in _classes(task, monitor):
        alike = _split_by_states(task, table, states)
        permuted = states if len(alike) == 1 else _permutations(task, table, states, monitor)
        if permuted is None:
            classes += [part for part in alike if len(part) > 1]
        else:
            states = permuted
            classes.append(table)
    if not classes:
        return task
    probabilities = np.zeros(len(states))
    probabilities[: len(chances)] = list(chances.values())
    return attrs.evolve(
        task, interchangeable=classes, initial_states=states, initial_probabilities=probabilities
    )


def _split_by_states(task: GroundTask, table: Ints, states: Ints) -> list[Ints]:
    """The parts of a class whose objects have the same roles in each of the states."""
    parts = defaultdict(list)
    for facts in table:
        parts[(states[:, task.fact_variables[facts]] == facts).tobytes()].append(facts)
    return [np.array(part) for part in parts.values()]


def _permutations(task: GroundTask, table: Ints, states: Ints, monitor: Monitor) -> Ints | None:
    """The states, followed by their other images; None if those are too many."""
    defaults = task.variable_starts[task.fact_variables[table]]
    known = dict.fromkeys(state.tobytes() for state in states)
    # Every order of n objects is an order of the first n - 1, and then one exchange with the last.
    for last in range(1, len(table)):
        for other in range(last):
            images = np.arange(task.fact_count, dtype=np.int32)
            for facts in (defaults, table):
                images[facts[[last, other]]] = facts[[other, last]]
            monitor.poll()
            known.update(dict.fromkeys(map(bytes, np.sort(images[states]))))
            if len(known) > min(_MOST_STATES, _MOST_STATE_FACTS // task.variable_count):
                return None
        states = _rows(known)
    return states


def _rows(states: Collection[bytes]) -> Ints:
    return np.frombuffer(bytearray().join(states), np.int32).reshape(len(states), -1)


def _classes(task: GroundTask, monitor: Monitor) -> list[Ints]:
    groups = _candidates(task, monitor)
    if not groups:
        return []
    check = ExchangeCheck(task, monitor)
    found: list[Ints] = []
    taken = np.zeros(task.fact_count, bool)
    # Where an atom names objects of two classes, the class with more candidates wins.
    for group in sorted(groups, key=len, reverse=True):
        classes: list[list[list[int]]] = []
        for facts in group:
            if check.steps > _STEP_BUDGET or taken[facts].any():
                continue
            for members in classes[-_CLASSES_TRIED:]:
                if check.is_symmetry(members[0], facts):
                    members.append(facts)
                    break
            else:
                classes.append([facts])
        for members in classes:
            if len(members) > 1:
                found.append(np.array(members, np.int32))
                taken[found[-1]] = True
    return found


def _candidates(task: GroundTask, monitor: Monitor) -> list[list[list[int]]]:
    """Groups of objects, each as its facts in the order of their roles.

    No atom names two objects of a group, since one's role would then name the other.
    """
    uses = 2 * np.bincount(task.preconditions.items, minlength=task.fact_count)
    uses[task.goal_facts] += 1
    roles: dict[str, list[tuple[tuple[str, ...], int]]] = defaultdict(list)
    for fact, atom in enumerate(task.atoms):
        if atom is not None:
            monitor.poll()
            predicate, *objects = atom[1:-1].split(" ")
            if atom.startswith("(= ("):  # A number is part of the role, and no object.
                term, _, value = atom[4:-1].rpartition(") ")
                function, *objects = term.split(" ")
                predicate = f"{function}={value}"
            for name in dict.fromkeys(objects):
                roles[name].append(((predicate, *("" if each == name else each for each in objects)), fact))
    groups = defaultdict(list)
    for pairs in roles.values():
        monitor.poll()
        names, facts = zip(*sorted(pairs), strict=True)
        groups[names, uses[list(facts)].tobytes()].append(list(facts))
    return [group for group in groups.values() if len(group) > 1]
