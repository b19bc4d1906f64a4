"""A plugin of nearly every kind, in plain Python and on public names alone."""

import json
import math
from pathlib import Path

import attrs
import click

import ssplan
from ssplan.plugins.shared import evaluate_policy
from ssplan.registry import Registry
from ssplan.source import Source
from ssplan.ssp import Transitions
from ssplan.task import GroundTask


@attrs.frozen
class LookaheadOptions:
    of: str = ssplan.option("hmax", "The heuristic to look ahead to.")


class Lookahead(ssplan.Heuristic):
    """One Bellman backup over another heuristic."""

    def __init__(self, context: ssplan.Context, options: LookaheadOptions) -> None:
        super().__init__(context, options)
        self.inner = context.heuristic(options.of)
        self.admissible = self.inner.admissible

    def estimate(self, state: int) -> float:
        scale = self.context.objective.cost_scale
        q_values = (
            cost * scale + sum(probability * self.beyond(successor) for successor, probability in outcomes)
            for _, cost, outcomes in self.ssp.transitions(state)
        )
        return min(q_values, default=math.inf)

    def beyond(self, state: int) -> float:
        estimate = 0 if self.ssp.is_goal(state) else self.inner.estimate(state)
        return min(estimate, self.context.objective.give_up_cost)


class BestTwo(ssplan.Expansion):
    def expand(self, state: int) -> int:
        ranked = sorted(self.space.choices_of(state), key=self.space.q_value)
        # Admitting renumbers choices, but not the later ones of an ascending list.
        for choice in sorted(ranked[:2]):
            self.space.admit(state, choice)
        return 0


class Sweeps(ssplan.Solver):
    """Backs up the states that the policy reaches, until nothing changes."""

    def solve(self, epsilon: float) -> bool:
        while not self.space.pause_due():
            self.residual, changed = self.sweep()
            if self.residual <= epsilon and not changed:
                return True
        return False

    def sweep(self) -> tuple[float, bool]:
        space, residual, changed = self.space, 0.0, False
        pending = space.initial_states()
        seen = set(pending)
        for state in pending:
            if space.is_terminal(state):
                continue
            before = space.policy(state)
            space.admit_all(state)
            residual = max(residual, space.backup(state))
            choice = space.policy(state)
            changed |= choice != before
            fresh = [] if choice is None else [s for s, _ in space.outcomes(choice) if s not in seen]
            seen.update(fresh)
            pending += fresh
        return residual, changed


class Halved(ssplan.Transform):
    def objective(self) -> ssplan.Objective:
        return ssplan.Objective(name="penalty", cost_scale=0.5, give_up_cost=self.run.settings.penalty)


class CheapestTwin(ssplan.Reduction):
    """Of actions with the same precondition and effect, keeps only the cheapest."""

    def reduce(self, task: GroundTask) -> GroundTask:
        cheapest: dict[tuple[int, ...], int] = {}
        for action, cost in enumerate(task.action_costs):
            self.monitor.poll()
            twins = (
                task.action_effects[action],
                task.precondition_formulas[action],
                *task.preconditions[action],
            )
            if twins not in cheapest or cost < task.action_costs[cheapest[twins]]:
                cheapest[twins] = action
        kept = set(cheapest.values())
        return task.with_actions([action in kept for action in range(task.action_count)])


@attrs.frozen
class TollOptions:
    amount: float = ssplan.option(1.0, "What every action costs on top.", attrs.validators.ge(0))


class Toll(ssplan.Wrapper):
    def expand(self, state: int, transitions: Transitions) -> int:
        for action, cost, outcomes in self.parent.transitions(state):
            transitions.add_action(action, cost + self.options.amount)
            for successor, probability in outcomes:
                transitions.add_outcome(successor, probability)
        return 0

    def carry_bound(self, state: int, bound: float) -> float:
        return bound  # a toll makes nothing cheaper


class PolicyOnly(ssplan.Check):
    """Evaluates the policy, and proves no lower bound."""

    def judge(self) -> str | None:
        if math.isinf(self.space.initial_value()):
            return "unsolvable" if math.isinf(self.space.initial_estimate()) else None
        evaluation, solution = evaluate_policy(self.space), self.solution
        if evaluation.looping_state >= 0:
            return "improper"
        if math.isinf(evaluation.value):
            return None
        solution.value, solution.goal_probability = evaluation.value, evaluation.goal_probability
        solution.states, solution.actions, solution.values = evaluation.rules()
        return "solved"


class Chain(ssplan.SSP):
    """A file such as `[0.5, 0.25]`: each stage succeeds with its probability, or is tried again."""

    def __init__(self, source: Source, options: None) -> None:
        source.files_read.append(path := Path(source.problem))
        try:
            self.chances = [float(chance) for chance in json.loads(path.read_bytes())]
        except (OSError, ValueError, TypeError) as error:
            raise ssplan.InputError(f"{path}: {error}") from None

    def initial_distribution(self) -> list[tuple[int, float]]:
        return [(0, 1.0)]

    def is_goal(self, state: int) -> bool:
        return state == len(self.chances)

    def expand(self, state: int, transitions: Transitions) -> int:
        transitions.add_action(0, 1.0)
        transitions.add_outcome(state + 1, self.chances[state])
        transitions.add_outcome(state, 1 - self.chances[state])
        return 0


def count_command(registry: Registry, options: None) -> click.Command:
    @click.command()
    def count() -> None:
        """Counts the heuristics."""
        click.echo(len(registry.names("heuristic")))

    return count


@ssplan.hookimpl
def ssplan_plugins() -> list[ssplan.Plugin]:
    return [
        ssplan.Plugin(
            "heuristic",
            "lookahead",
            Lookahead,
            "One Bellman backup over another heuristic.",
            options=LookaheadOptions,
            admissible_for=ssplan.EVERY_OBJECTIVE,
        ),
        ssplan.Plugin("expansion", "best-two", BestTwo, "The two actions that look best."),
        ssplan.Plugin("solver", "sweeps", Sweeps, "Sweeps over the states that the policy reaches."),
        ssplan.Plugin("transform", "halved", Halved, "As penalty, with every action at half its cost."),
        ssplan.Plugin(
            "reduction",
            "cheapest-twin",
            CheapestTwin,
            "Keeps the cheapest of equal actions.",
            keeps=("penalty", "avoid", "max-prob", "mcmp", "discount", "toll"),
        ),
        ssplan.Plugin("wrapper", "toll", Toll, "Adds a toll to every action.", options=TollOptions),
        ssplan.Plugin("check", "policy-only", PolicyOnly, "Evaluates the policy alone.", ignores="gap"),
        ssplan.Plugin("format", "chain", Chain, "A JSON list of success rates.", suffixes=(".chain",)),
        ssplan.Plugin("command", "count", count_command, "Count the heuristics."),
    ]
