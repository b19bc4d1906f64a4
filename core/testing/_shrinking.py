"""Makes a failing task as small as it can be while it still fails."""

import time
from collections.abc import Callable, Iterator

import attrs

from ssplan.testing._task import Task, Tree

_MOST_SECONDS = 30


def shrink(task: Task, fault: str, find_fault: Callable[[Task], str | None]) -> tuple[Task, str]:
    deadline = time.monotonic() + _MOST_SECONDS
    while True:
        for simpler in _simpler_tasks(task):
            if time.monotonic() > deadline:
                return task, fault
            if (found := find_fault(simpler)) is not None:
                task, fault = simpler, found
                break
        else:
            return task, fault


def _simpler_tasks(task: Task) -> Iterator[Task]:
    actions = task.actions
    for index in range(len(actions)):
        yield attrs.evolve(task, actions=actions[:index] + actions[index + 1 :])
    yield from (attrs.evolve(task, goal=goal) for goal in _simpler(task.goal))
    for init in _simpler(task.init):
        if init[0] == "and":
            yield attrs.evolve(task, init=init)
    for index, action in enumerate(actions):
        variants = [action._replace(precondition=tree) for tree in _simpler(action.precondition)]
        for variant in variants + [action._replace(effect=tree) for tree in _simpler(action.effect)]:
            yield attrs.evolve(task, actions=(*actions[:index], variant, *actions[index + 1 :]))


def _simpler(tree: Tree) -> Iterator[Tree]:
    match tree:
        case ("pay", cost) if cost != 1:
            yield ("pay", 1)
        case ("when", _, effect):
            yield effect
        case ("probabilistic", *parts):
            yield from parts[1::2]
        case ("or", *parts) | ("and", *parts) if tree[0] == "or" or len(parts) == 1:
            yield from parts
    if isinstance(tree, tuple):
        for index in range(1, len(tree)):
            if tree[0] == "and":
                yield tree[:index] + tree[index + 1 :]
            for part in _simpler(tree[index]):
                yield (*tree[:index], part, *tree[index + 1 :])
