"""Solves a model under a horizon by backward induction, where a search would save nothing."""

import math
from typing import Any

import attrs
import numpy as np

from ssplan.check import Solution
from ssplan.context import Context
from ssplan.native.table import Table
from ssplan.objective import Objective
from ssplan.plugins.shared.graph.exploration import Exploration, expectations, whole_table
from ssplan.plugins.transforms.horizon._backups import Backups
from ssplan.plugins.transforms.horizon._ssp import Horizon
from ssplan.policy import Countdown, Policy
from ssplan.run import Run
from ssplan.settings import Settings
from ssplan.space import SearchSpace
from ssplan.task import Ints
from ssplan.wrapper import Wrapper

# A model that a search could cut short is still solved whole if it has no more outcomes than this.
_SMALL = 300_000


class _Induced(Wrapper):
    """Carries the policy's rows to the result. Its states are the parent's."""

    countdown: Countdown
    left: Ints
    discount: float | None
    counters: dict[str, Any]

    def lift(self, policy: Policy) -> Policy:
        return attrs.evolve(policy, ssp=self.parent, left=self.left, in_runs=True, discount=self.discount)


def by_induction(run: Run, objective: Objective) -> Solution | None:
    """None if the model is better searched, or the settings ask for that."""
    horizon = run.ssp
    while isinstance(horizon, Wrapper) and not isinstance(horizon, Horizon):
        horizon = horizon.parent
    if not isinstance(horizon, Horizon) or _asks_for_search(run):
        return None
    model = horizon.parent
    states, layers = None, None
    if (table := whole_table(model)) is None:
        is_blind = model.cost_shift or not model.has_goals or run.settings.discount is not None
        exploration = Exploration(model, run.monitor)
        if not exploration.grow(math.inf if is_blind or model.table() else _SMALL, horizon.steps):
            return None
        layers, states, table = exploration.layers(), exploration.states(), exploration.table(is_last=True)
    run.choose(solver="vi", heuristic="zero")
    run.monitor.enter("search")
    backups = _backups(run, objective, horizon, table)
    for left in range(1, horizon.steps + 1):
        # A state that takes d steps to reach has at most `steps - d` left.
        count = len(table.goals) if layers is None else layers[horizon.steps - left]
        if not backups.step(left, count):
            break
    return _solution(run, objective, horizon, table, backups, states)


def _asks_for_search(run: Run) -> bool:
    settings, usual = run.settings, Settings()
    guided = settings.heuristic is not None and settings.heuristic.name not in ("zero", "auto")
    named = "solver" in run.given and settings.solver.name not in ("vi", "tvi", "pi", "mpi")
    # One that is listed after the horizon changes the states with their steps.
    wrapped = "horizon" in [chosen.name for chosen in settings.wrappers]
    parts = (getattr(settings, it).name != getattr(usual, it).name for it in ("expansion", "check", "driver"))
    return guided or named or wrapped or settings.plain or any(parts)


def _backups(run: Run, objective: Objective, horizon: Horizon, table: Table) -> Backups:
    model, discount = horizon.parent, run.settings.discount
    costs = table.costs - model.cost_shift if model.cost_shift else table.costs
    if model.goal_reward:
        costs = costs - model.goal_reward * expectations(table, table.goals)
    if model.stops_freely and objective.may_give_up:
        giving_up = 0.0
    else:
        giving_up = math.inf if horizon.countdown.free else objective.give_up_cost
    ending = 0.0 if horizon.countdown.free else giving_up
    discount = 1 if discount is None else discount
    return Backups(table, costs, discount=discount, giving_up=giving_up, ending=ending, monitor=run.monitor)


def _solution(
    run: Run, objective: Objective, horizon: Horizon, table: Table, backups: Backups, states: Ints | None
) -> Solution:
    model, starts = horizon.parent, np.flatnonzero(table.initial)
    objective = attrs.evolve(objective.for_model(model), offset=0.0)
    context = Context(model, objective, run.settings, run.monitor, run.registry)
    ssp = _Induced(context)
    places, actions, ssp.left = backups.take_rows()
    ssp.countdown, ssp.discount = horizon.countdown, run.settings.discount
    ssp.has_parent_goals &= ssp.discount is None and (model.has_goals or bool(table.goals.any()))
    ssp.counters = dict.fromkeys(("states", "expanded_states", "generated_states"), len(table.goals))
    ssp.counters |= {"actions": len(table.costs), "density": 1.0, "q_values": backups.q_values}
    context = attrs.evolve(context, ssp=ssp)
    value = float(table.initial[starts] @ (backups.values - model.goal_reward * table.goals)[starts])
    solution = Solution(space=SearchSpace(context, context.heuristic("zero"), empty=True), lower_bound=value)
    if value == math.inf:
        solution.status = "unsolvable"
        return solution
    solution.status, solution.value = "solved", value
    solution.goal_probability = min(float(table.initial @ backups.chances), 1.0)
    solution.states, solution.actions = places if states is None else states[places], actions
    return solution
