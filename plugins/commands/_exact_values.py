"""The optimal value of every reachable state of a small model."""

import math

import attrs

from ssplan.errors import SsplanError, UsageError
from ssplan.objective import Objective
from ssplan.run import Run
from ssplan.settings import Selection
from ssplan.ssp import SSP, Transitions

# Each non-goal state's actions, as their sets of successors.
_Graph = dict[int, list[set[int]]]
_GAP = 1e-10


class _StartingAnywhere(SSP):
    def __init__(self, ssp: SSP, states: list[int]) -> None:
        self._ssp, self._states = ssp, states

    def initial_distribution(self) -> list[tuple[int, float]]:
        return [(state, 1 / len(self._states)) for state in self._states]

    def is_goal(self, state: int) -> bool:
        return self._ssp.is_goal(state)

    def expand(self, state: int, transitions: Transitions) -> int:
        return self._ssp.expand(state, transitions)


def exact_values(run: Run, objective: Objective, max_states: int) -> dict[int, float]:
    """By non-goal state. These are a policy's real costs, so an estimate above one is certainly too high."""
    graph = _explore(run, max_states)
    values = dict.fromkeys(graph, math.inf)
    finite = list(graph) if objective.give_up_cost < math.inf else _sure_to_end(graph, run)
    if not finite:
        return values
    settings = attrs.evolve(
        run.settings, heuristic=Selection("zero"), gap=_GAP, epsilon=_GAP, discount=None, plugin=()
    )
    solving = Run(settings, run.registry, run.monitor)
    solving.read(_StartingAnywhere(run.ssp, finite))
    solution = solving.solve(objective)
    if solution.states is None or solution.values is None:
        raise SsplanError(f"the exact values could not be found: the model is {solution.status}")
    return values | dict(zip(solution.states.tolist(), solution.values.tolist(), strict=True))


def _explore(run: Run, max_states: int) -> _Graph:
    graph: _Graph = {}
    pending = [state for state, _ in run.ssp.initial_distribution()]
    seen = set(pending)
    for state in pending:
        run.monitor.poll()
        if len(seen) > max_states:
            raise UsageError(
                f"the model has over {max_states:,} states; take a smaller one, or raise --max-states"
            )
        if not run.ssp.is_goal(state):
            graph[state] = [{target for target, _ in outcomes} for *_, outcomes in run.ssp.transitions(state)]
            fresh = set().union(*graph[state]) - seen
            seen |= fresh
            pending += sorted(fresh)
    return graph


def _sure_to_end(graph: _Graph, run: Run) -> list[int]:
    """The states from which some policy is sure to reach a goal."""
    lost: set[int] = set()
    while True:
        run.monitor.poll()
        predecessors: dict[int, list[int]] = {}
        for state, actions in graph.items():
            for target in set().union(*(targets for targets in actions if lost.isdisjoint(targets))):
                predecessors.setdefault(target, []).append(state)
        pending = [state for state in predecessors if state not in graph]
        unreached = set(graph)
        for state in pending:
            fresh = unreached.intersection(predecessors.get(state, ())) - lost
            unreached -= fresh
            pending += fresh
        if unreached == lost:
            return [state for state in graph if state not in lost]
        lost = unreached
