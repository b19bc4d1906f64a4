"""Random ground tasks with everything that the format allows, and their exact values."""

import itertools
import math
import random
from functools import cache
from typing import NamedTuple

import numpy as np
from ppddl_tasks import Generator
from scipy.optimize import linprog

from ssplan.context import Context
from ssplan.ground import GroundSSP
from ssplan.objective import Objective
from ssplan.registry import Registry
from ssplan.run import Run
from ssplan.settings import Settings
from ssplan.source import Source
from ssplan.task import TRUE, Effects, Formulas, GroundTask, Ragged

OBJECTIVES = {
    "penalty": Objective(name="penalty", give_up_cost=500),
    "small penalty": Objective(name="penalty", give_up_cost=2.5),
    "large penalty": Objective(name="penalty", give_up_cost=1e7),
    "avoid": Objective(name="avoid"),
    "max-prob": Objective(name="max-prob", cost_scale=0, give_up_cost=1),
}
REGISTRY = Registry()


class TaskGenerator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.sizes = [self.random.choice([2, 2, 3, 4]) for _ in range(self.random.randint(2, 5))]
        self.starts = np.cumsum([0, *self.sizes]).tolist()
        self.variables = range(len(self.sizes))
        self.is_strips = self.chance(0.4)
        self.formulas, self.effects, self.draws = [], [], []

    def chance(self, probability):
        return self.random.random() < probability

    def fact(self, variable):
        return self.starts[variable] + self.random.randrange(self.sizes[variable])

    def facts(self, variables, probability):
        return [self.fact(variable) for variable in variables if self.chance(probability)]

    def formula(self, probability, depth=1):
        if self.is_strips or not self.chance(probability):
            return TRUE
        literals = [~fact if self.chance(0.4) else fact for fact in self.facts(self.variables, 0.4)]
        children = [self.formula(1, depth - 1) for _ in range(self.random.randint(0, depth))]
        self.formulas.append((self.chance(0.5), literals, children))
        return len(self.formulas) - 1

    def effect(self, variables, depth, conditional=False):
        """Each variable is added by the effect itself or by one of its draws, so that adds never clash."""
        owners = {variable: self.random.randint(0, depth) for variable in variables}
        draws = []
        for owner in range(1, depth + 1):
            if self.chance(0.6):
                owned = [variable for variable in variables if owners[variable] == owner]
                condition = self.formula(0.5)
                split = self.split()
                below = conditional or condition != TRUE
                self.draws.append((condition, split, [self.effect(owned, depth - 1, below) for _ in split]))
                draws.append(len(self.draws) - 1)
        adds = self.facts([variable for variable in variables if owners[variable] == 0], 0.7)
        deletes = [fact for fact in self.facts(self.variables, 0.2) if fact not in self.starts]
        self.effects.append((adds, deletes, self.random.choice([0, 2]) if conditional else 0, draws))
        return len(self.effects) - 1

    def split(self):
        return self.random.choice([[1.0], [0.5, 0.5], [0.9, 0.1], [0.2, 0.3, 0.5]])

    def root(self):
        return self.effect(self.variables, self.random.randint(0, 2))

    def costs(self):
        return self.random.choice([[1], [0, 1, 1], [0, 0.25, 1, 7], [1, 30, 1e4]])

    def task(self):
        count = self.random.randint(3, 12)
        preconditions = [self.facts(self.variables, 0.35) for _ in range(count)]
        formulas = [self.formula(0.3) for _ in range(count)]
        return self.assemble(preconditions, formulas, [self.root() for _ in range(count)])

    def assemble(self, preconditions, formulas, roots):
        count, menu = len(roots), self.costs()
        costs = [self.random.choice(menu) for _ in range(count)]
        goal_formula = self.formula(0.3)
        return GroundTask(
            name="random",
            variable_starts=self.starts,
            atoms=[f"(fact{fact})" for fact in range(self.starts[-1])],
            initial_states=[self.facts(self.variables, 1) for _ in range(2)],
            initial_probabilities=[0.5, 0.5],
            goal_facts=self.facts(self.variables, 0.6),
            goal_formula=goal_formula,
            action_names=[f"(action{action})" for action in range(count)],
            preconditions=Ragged.of(preconditions),
            precondition_formulas=formulas,
            action_effects=roots,
            action_costs=costs,
            minimum_costs=costs,
            formulas=Formulas(
                is_or=[formula[0] for formula in self.formulas],
                literals=Ragged.of(formula[1] for formula in self.formulas),
                children=Ragged.of(formula[2] for formula in self.formulas),
            ),
            effects=Effects(
                adds=Ragged.of(effect[0] for effect in self.effects),
                deletes=Ragged.of(effect[1] for effect in self.effects),
                costs=[effect[2] for effect in self.effects],
                draws=Ragged.of(effect[3] for effect in self.effects),
                draw_conditions=[draw[0] for draw in self.draws],
                branch_starts=np.cumsum([0, *(len(draw[1]) for draw in self.draws)]),
                branch_probabilities=[probability for draw in self.draws for probability in draw[1]],
                branch_effects=[effect for draw in self.draws for effect in draw[2]],
            ),
        )


def random_ground_task(seed):
    return TaskGenerator(seed).task()


def read_ppddl(domain, problem):
    """The SSP of a domain's and a problem's bodies."""
    text = f"(define (domain d) {domain}) (define (problem p) (:domain d) {problem})"
    return Run(Settings(), REGISTRY).read(Source(problem=text))


def state_space(ssp, most=math.inf):
    """The transitions of every reachable state; None for a goal. None past `most` states."""
    space, pending = {}, [state for state, _ in ssp.initial_distribution()]
    while pending:
        if len(space) > most:
            return None
        state = pending.pop()
        if state not in space:
            space[state] = None if ssp.is_goal(state) else ssp.transitions(state)
            pending += [successor for _, _, outcomes in space[state] or () for successor, _ in outcomes]
    return space


def reaching_goal(space, within=None):
    """The states that can reach a goal by actions that stay `within` some states."""
    found, size = {state for state, actions in space.items() if actions is None}, -1
    while size != len(found):
        size = len(found)
        for state in space if within is None else within:
            for _, _, outcomes in space[state] or ():
                successors = {successor for successor, _ in outcomes}
                if successors & found and (within is None or successors <= within):
                    found.add(state)
    return found


def exact_values(space, objective):
    """The optimal values, as the largest solution of the Bellman inequalities."""
    finite = set(space)
    while objective.give_up_cost == math.inf and (sure := reaching_goal(space, finite)) != finite:
        finite = sure
    columns = {state: column for column, state in enumerate(finite)}
    rows, costs = [np.zeros(len(columns))], [0]
    for state in finite:
        for _, cost, outcomes in space[state] or ():
            if all(successor in finite for successor, _ in outcomes):
                rows.append(np.zeros(len(columns)))
                costs.append(cost * objective.cost_scale)
                for successor, probability in outcomes:
                    rows[-1][columns[state]] += probability
                    rows[-1][columns[successor]] -= probability
    bounds = [(0, 0 if space[state] is None else objective.give_up_cost) for state in columns]
    values = linprog(-np.ones(len(columns)), rows, costs, bounds=bounds).x if columns else []
    return dict.fromkeys(space, math.inf) | dict(zip(columns, values, strict=True))


class Solved(NamedTuple):
    context: Context
    values: dict
    """Of the reachable states that are no goals."""
    hopeful: set
    """The states that can reach a goal."""
    seed: int


def _solved(ssp, seed, objective):
    space = state_space(ssp)
    values = exact_values(space, OBJECTIVES[objective])
    open_values = {state: value for state, value in values.items() if space[state] is not None}
    context = Context(ssp, OBJECTIVES[objective], registry=REGISTRY)
    return Solved(context, open_values, reaching_goal(space), seed)


@cache
def solved_task(seed, objective):
    return _solved(GroundSSP(random_ground_task(seed)), seed, objective)


@cache
def _ppddl_ssp(seed):
    for attempt in itertools.count(100 * seed):
        source = Source(problem=Generator(attempt, alike=seed % 2 == 1).text())
        ssp = Run(Settings(costs="total-cost"), REGISTRY).read(source, fold=True)
        space = state_space(ssp, most=200)
        if space is not None and len(space) > 3:
            return ssp
    return None


@cache
def solved_ppddl_task(seed, objective):
    return _solved(_ppddl_ssp(seed), seed, objective)


def assert_lower_bound(estimate, solved, state):
    cap = solved.context.objective.give_up_cost
    assert 0 <= min(estimate, cap) <= solved.values[state] * (1 + 1e-11) + 1e-11, (solved.seed, state)
    assert estimate < math.inf or cap == math.inf or state not in solved.hopeful, (solved.seed, state)
