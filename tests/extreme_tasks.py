"""Random ground tasks with shared draws, rare events and lopsided costs, solved in rational arithmetic."""

import math
from fractions import Fraction

import attrs
from ground_tasks import TaskGenerator, reaching_goal

from ssplan.task import TRUE

RARE = [1e-6, 3e-9, 2**-41, 2**-60, 1e-30]
COSTS = [[1], [0, 1], [0, 0, 0.1, 3], [1e-12, 1], [1e-9, 1, 1e9], [1e-30, 1e-28], [1e20, 3e20]]


class _Shared(TaskGenerator):
    """Repeats draws and effects by number, as the grounder does, and makes some branches rare."""

    def __init__(self, seed):
        super().__init__(seed)
        self.rare = self.random.choice([0, 0.3, 0.6])
        self.roots = []

    def split(self):
        if not self.chance(self.rare):
            return super().split()
        rare = self.random.choice(RARE)
        return self.random.choice([[1 - rare, rare], [rare, rare, 1 - 2 * rare], [0.3, 0.7 - rare, rare]])

    def plain(self, adds, deletes=(), draws=()):
        self.effects.append((list(adds), list(deletes), 0, list(draws)))
        return len(self.effects) - 1

    def draw(self, split, branches, condition=TRUE):
        self.draws.append((condition, split, branches))
        return len(self.draws) - 1

    def root(self):
        if self.roots and self.chance(0.15):
            return self.random.choice(self.roots)
        if self.chance(0.3):
            # Each variable has one fact that the draw may add, so that its twin never clashes with it.
            facts, split = self.facts(self.variables, 1), self.split()
            branches = [self.plain(self.random.sample(facts, self.random.randint(0, 1))) for _ in split]
            twin = self.draw(split, branches, self.formula(0.3))
            inner = self.plain([], draws=[twin] * self.random.randint(1, 2))
            outer = self.draw([0.5, 0.5], [inner, self.random.choice([inner, *branches])])
            deletes = [fact for fact in self.facts(self.variables, 0.5) if fact not in self.starts]
            self.roots.append(self.plain([], deletes, self.random.choices([twin, twin, outer], k=2)))
        else:
            self.roots.append(super().root())
        return self.roots[-1]

    def costs(self):
        return self.random.choice(COSTS)


class _Ladder(_Shared):
    """A long climb with falls, so that ordinary probabilities multiply to tiny ones."""

    def __init__(self, seed):
        super().__init__(seed)
        self.sizes = [self.random.choice([4, 12, 30, 43, 62]), 2]
        self.starts, self.variables = [0, self.sizes[0], self.sizes[0] + 2], range(2)

    def task(self):
        top, lamp = self.sizes[0] - 1, self.starts[1]
        actions = []
        for _ in range(self.random.randint(1, 2)):
            up = self.random.choice([0.5, 0.5, 0.1, 1e-3, 1e-4, 0.9, 1 - 2**-45])
            fall = self.random.choice([lambda _: 0, lambda _: 1, lambda rung: max(rung - 1, 1)])
            lit = [lamp + 1] * self.chance(0.3)
            for rung in range(1, top):
                branches = [self.plain([rung + 1]), self.plain([fall(rung), *lit])]
                actions.append(([rung], self.plain([], draws=[self.draw([up, 1 - up], branches)])))
        for _ in range(self.random.randint(0, 3)):
            split = self.split()
            targets = [self.plain([self.random.choice([0, 1, top, lamp, self.fact(0)])]) for _ in split]
            start = self.random.choice([1, self.fact(0)])
            actions.append(
                ([start, *self.facts([1], 0.5)], self.plain([], draws=[self.draw(split, targets)]))
            )
        preconditions, roots = zip(*actions, strict=True)
        task = self.assemble(preconditions, [TRUE] * len(roots), roots)
        if self.chance(0.5):
            costs = task.action_costs.copy()
            costs[: top - 1] = costs[0]
            task = attrs.evolve(task, action_costs=costs, minimum_costs=costs)
        return attrs.evolve(task, initial_states=[[1, lamp]] * 2, goal_facts=[top], goal_formula=TRUE)


def extreme_task(seed):
    return (_Ladder if seed % 3 == 0 else _Shared)(seed).task()


def rational_values(space, objective):
    """The optimal values, by policy iteration from a policy that is sure to end."""
    finite, penalty = set(space), objective.give_up_cost
    while penalty == math.inf and (sure := reaching_goal(space, finite)) != finite:
        finite = sure
    choices = {state: [] if penalty == math.inf else [(Fraction(penalty), {})] for state in finite}
    for state in finite:
        if space[state] is None:
            choices[state] = [(0, {})]
        for _, cost, outcomes in space[state] or ():
            if all(successor in finite for successor, _ in outcomes):
                total = sum(Fraction(probability) for _, probability in outcomes)
                shares = {successor: Fraction(probability) / total for successor, probability in outcomes}
                choices[state].append((Fraction(cost * objective.cost_scale), shares))
    policy = {}
    while len(policy) < len(finite):
        for state in finite - policy.keys():
            for choice in choices[state]:
                if not choice[1] or choice[1].keys() & policy.keys():
                    policy.setdefault(state, choice)
    while True:
        values = _evaluate(policy)

        def q_value(choice, values=values):
            return choice[0] + sum(share * values[successor] for successor, share in choice[1].items())

        best = {state: min(choices[state], key=q_value) for state in finite}
        better = {state: choice for state, choice in best.items() if q_value(choice) < values[state]}
        if not better:
            return dict.fromkeys(space, math.inf) | values
        policy |= better


def _evaluate(policy):
    costs = {state: Fraction(cost) for state, (cost, _) in policy.items()}
    rows = {state: dict(shares) for state, (_, shares) in policy.items()}
    order = sorted(rows, reverse=True)
    for index, state in enumerate(order):
        leaving = 1 - rows[state].pop(state, 0)
        costs[state] /= leaving
        rows[state] = {successor: share / leaving for successor, share in rows[state].items()}
        for other in order[index + 1 :]:
            if weight := rows[other].pop(state, 0):
                costs[other] += weight * costs[state]
                for successor, share in rows[state].items():
                    rows[other][successor] = rows[other].get(successor, 0) + weight * share
    for state in reversed(order):
        costs[state] += sum(share * costs[successor] for successor, share in rows[state].items())
    return costs
