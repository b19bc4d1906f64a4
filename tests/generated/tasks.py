"""Draws a task from a seed, as a model for the planner and as a graph for the reference."""

import random
from contextlib import suppress

import numpy as np
import scipy.sparse as sp
from generated import matrix_families, ppddl_families
from generated.interpreter import Interpreted, TooLargeError
from generated.numeric_interpreter import NumericInterpreted
from generated.reference import Graph

import ssplan
from ssplan.plugins.formats.matrix import save
from ssplan.source import Source

FEWEST_STATES, MOST_STATES = 500, 30_000
FAMILIES = [*ppddl_families.FAMILIES, *matrix_families.FAMILIES]


class PpddlTask:
    kind, sign = "ppddl", 1

    def __init__(self, family, seed, size, most_states):
        draft = ppddl_families.Draft(random.Random(seed))
        family(draft, size)
        draft.random.seed(seed)  # the same garnish at each size
        draft.garnish()
        self.family, self.text = family.__name__, draft.text()
        is_numeric = getattr(family, "__wrapped__", family) in ppddl_families.NUMERIC_FAMILIES
        interpreted = (NumericInterpreted if is_numeric else Interpreted)(self.text, most_states)
        self.graph, self.state_label = interpreted.graph, interpreted.atoms_of
        self.action_number = {name: number for number, name in enumerate(interpreted.action_names)}.get
        self.needs_discount = False

    def source(self):
        return Source(problem=self.text)

    def save(self, path):
        path.write_text(self.text)


class ExplicitTask:
    """It reaches the planner as matrices or as a Python model, with costs or with rewards."""

    def __init__(self, family, seed, size):
        source = np.random.default_rng(seed)
        self.family, self.kind = family.__name__, source.choice(["matrix", "matrix", "python"])
        actions, goals = family(source, size)
        size, width = actions[0][0].shape
        rows = np.repeat(np.arange(size), width)
        self.matrices = [
            sp.csr_array((np.tile(chances, size).astype(float), (rows, targets.ravel())), shape=(size, size))
            for targets, chances in actions
        ]
        for matrix in self.matrices:
            matrix.eliminate_zeros()
        menus = [[1], [1], [1, 2, 5], [0, 1, 1], [0, 0, 0, 3], [1, 30, 1000], [-3, -1, 0, 2, 5]]
        self.costs = source.choice(menus[source.integers(len(menus))], (size, len(actions))).astype(float)
        self.needs_discount, self.sign = bool((self.costs < 0).any()), source.choice([1, 1, -1])
        self.available = source.random(self.costs.shape) >= source.choice([0, 0, 0.1])
        self.available[:, 0] = True
        self.available[1:][source.random(size - 1) < source.choice([0, 0, 0.002, 0.02])] = False
        is_goal = np.isin(np.arange(size), goals)
        initial = np.full(size, 1 / size) if source.random() < 0.4 else np.eye(1, size)[0]
        used, owners = np.nonzero(self.available.T & ~is_goal)
        outcomes = sp.vstack(self.matrices, format="csr")[used * size + owners]
        self.graph = Graph(is_goal, initial, owners, used, self.costs[owners, used], outcomes)
        self.state_label = self.action_number = int

    def source(self):
        if self.kind == "python":
            return Source(model=(_Costs if self.sign > 0 else _Rewards)(self.graph))
        return Source(model=self._as_matrices())

    def save(self, path):
        save(path, self._as_matrices())

    def _as_matrices(self):
        amounts = {"costs": self.costs} if self.sign > 0 else {"rewards": -self.costs}
        ends = {"goals": self.graph.goals, "initial": self.graph.initial}
        return ssplan.Matrices(self.matrices, available=self.available, **amounts, **ends)


class _Costs(ssplan.Model):
    def __init__(self, graph):
        self.graph, self.largest_reward = graph, max(0.0, -float(graph.costs.min()))

    def initial_distribution(self):
        return {int(state): self.graph.initial[state] for state in np.flatnonzero(self.graph.initial)}

    def is_goal(self, state):
        return bool(self.graph.goals[state])

    def actions(self, state):
        return [int(self.graph.actions[choice]) for choice in self.graph.choices_of(state)[1:]]

    def choice(self, state, action):
        return next(choice for choice in self.graph.choices_of(state) if self.graph.actions[choice] == action)

    def outcomes(self, state, action):
        choice, matrix = self.choice(state, action), self.graph.outcomes
        row = slice(matrix.indptr[choice], matrix.indptr[choice + 1])
        return list(zip(matrix.indices[row].tolist(), matrix.data[row].tolist(), strict=True))

    def cost(self, state, action):
        return float(self.graph.costs[self.choice(state, action)])


class _Rewards(_Costs):
    cost = ssplan.Model.cost

    def reward(self, state, action):
        return -_Costs.cost(self, state, action)


def draw_task(seed, family=None):
    """Consecutive seeds go through the families. Most tasks have up to 3,000 states."""
    source, family = random.Random(f"task {seed}"), family or FAMILIES[seed % len(FAMILIES)]
    [(fewest, most)] = source.choices(
        [(FEWEST_STATES, 3000), (2000, 10_000), (8000, MOST_STATES)], [88, 10, 2]
    )
    if family in matrix_families.FAMILIES:
        return ExplicitTask(family, seed, source.randint(fewest, most // 2))
    sizes = range(1, 16)
    if family in ppddl_families.NUMERIC_FAMILIES:  # Their interpreter is slow.
        fewest, most, sizes = FEWEST_STATES, 2000, (1, 2, 4)
    for attempt in range(1000):
        variant = source.getrandbits(32)
        # Some families cannot grow as large as was asked for.
        wanted = fewest if attempt < 3 else FEWEST_STATES
        with suppress(TooLargeError):
            for size in sizes:
                task = PpddlTask(family, variant, size, most)
                if task.graph.size >= wanted and (task.graph.goals.any() or source.random() < 0.1):
                    return task
    raise AssertionError(f"{family.__name__} has no task of the right size")
