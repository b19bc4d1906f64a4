"""A task from the public builder means what it says, and gets every heuristic."""

import itertools
import random
from collections import defaultdict

import pytest

import ssplan
from ssplan.errors import InputError
from ssplan.ground import GroundSSP
from ssplan.plugins.shared.task.builder import Cost, Not, Or, Probabilistic, TaskBuilder, When
from ssplan.registry import Registry

HEURISTICS = [entry.plugin.name for entry in Registry().all("heuristic")]


def commute():
    builder = TaskBuilder("commute")
    builder.variable("at home", "at stop", "at work")
    builder.atom("wet")
    builder.action("walk", "at home", ["at stop", Probabilistic((0.25, "wet"))], cost=2)
    builder.action("bus", "(AT  stop)", [Probabilistic((0.5, "at work")), When("wet", Cost(3))])
    builder.action("dry", ["wet", Not("at home")], Not("wet"), cost=5)
    builder.action("taxi", Or("at home", "wet"), "at work", cost=20)
    builder.initial_state("at home", probability=0.5)
    builder.initial_state("at stop", "wet", probability=0.5)
    return builder


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("heuristic", HEURISTICS)
def test_every_heuristic_solves_a_hand_worked_task(heuristic, plain):
    # At the stop: 2 when dry, and when wet 5 + 2, since the bus would cost 8.
    # At home: 2 + 0.75 * 2 + 0.25 * 7.
    optimum = (5.25 + 7) / 2
    result = ssplan.solve(commute().build("at work"), heuristic=heuristic, plain=plain)
    assert result.value == pytest.approx(optimum)
    assert (0 < result.initial_heuristic <= optimum) == (heuristic != "zero")
    assert result.policy[["(at stop)", "(wet)"]] == "(dry)"


VARIABLES = [("(a0)", "(a1)", "(a2)"), (None, "(b0)", "(b1)"), (None, "(c)"), ("(d0)", "(d1)"), ("(e)",)]
ATOMS = [atom for variable in VARIABLES for atom in variable if atom]
STATES = [frozenset(filter(None, atoms)) for atoms in itertools.product(*VARIABLES)]


def random_condition(choose, depth=2):
    parts = [random_condition(choose, depth - 1) for _ in range(2)] if depth else []
    return choose(
        [choose(ATOMS), Not(choose(ATOMS)), *([parts, Or(*parts), Not(parts), []] if depth else [])]
    )


def random_effect(choose, depth=3):
    if depth == 0:
        return choose([choose(ATOMS), choose(ATOMS), Not(choose(["(b0)", "(b1)", "(c)"])), Cost(2)])
    first, second = (random_effect(choose, choose(range(depth))) for _ in range(2))
    draw = Probabilistic((0.25, first), (choose([0, 0.5, 0.75]), second))
    return choose([[first, second], When(random_condition(choose), first), draw, [draw, draw]])


def holds(condition, state):
    if isinstance(condition, Not):
        return not holds(condition.operand, state)
    if isinstance(condition, Or):
        return any(holds(part, state) for part in condition.conditions)
    return condition in state if isinstance(condition, str) else all(holds(part, state) for part in condition)


def outcomes(effect, state):
    """Each as its probability and the leaves that happen."""
    if isinstance(effect, When):
        return outcomes(effect.effect if holds(effect.condition, state) else [], state)
    if isinstance(effect, Probabilistic):
        branches = [*effect.branches, (1 - sum(p for p, _ in effect.branches), [])]
        return [(p * q, leaves) for p, branch in branches if p for q, leaves in outcomes(branch, state)]
    if not isinstance(effect, list):
        return [(1, [effect])]
    joint = [(1, [])]
    for part in effect:
        joint = [(p * q, these + those) for p, these in joint for q, those in outcomes(part, state)]
    return joint


def step(effect, state):
    """The cost and the successors, or None if an outcome gives a variable two values."""
    cost, successors = 1, defaultdict(float)
    for chance, leaves in outcomes(effect, state):
        cost += chance * sum(leaf.amount for leaf in leaves if isinstance(leaf, Cost))
        after = {atom for atom in state if Not(atom) not in leaves}
        for variable in VARIABLES:
            added = {atom for atom in variable if atom in leaves}
            if len(added) > 1:
                return None
            after = after - set(variable) | added if added else after
        successors[frozenset(after)] += chance
    return cost, dict(successors)


@pytest.mark.parametrize("seed", range(25))
def test_random_tasks_against_an_interpreter(seed):
    choose = random.Random(seed).choice
    builder, expected = TaskBuilder(), {state: {} for state in STATES}
    for variable in VARIABLES:
        builder.variable(*filter(None, variable), optional=None in variable)
    for number in range(8):
        precondition, effect = random_condition(choose), random_effect(choose)
        steps = {state: step(effect, state) for state in STATES if holds(precondition, state)}
        if None in steps.values():
            with pytest.raises(InputError, match="of one variable"):
                builder.action(f"act {number}", precondition, effect)
            continue
        builder.action(f"act {number}", precondition, effect)
        for state, result in steps.items():
            expected[state][f"(act {number})"] = result
    for state in STATES:
        builder.initial_state(*state, probability=1 / len(STATES))
    goal = [choose(ATOMS), random_condition(choose)]
    task = builder.build(goal)

    ssp = GroundSSP(task)
    for state, _ in ssp.initial_distribution():
        assert ssp.is_goal(state) == holds(goal, ssp.state_label(state))
        assert expected[ssp.state_label(state)] == {
            ssp.action_label(action): (cost, {ssp.state_label(after): chance for after, chance in successors})
            for action, cost, successors in ssp.transitions(state)
        }
    values = dict.fromkeys(STATES, 0)
    for _, state in itertools.product(range(200), STATES):
        q = [cost + sum(p * values[s] for s, p in row.items()) for cost, row in expected[state].values()]
        values[state] = 0 if holds(goal, state) else min([15, *q])
    for heuristic in HEURISTICS:
        result = ssplan.solve(task, heuristic=heuristic, penalty=15)
        assert result.value == pytest.approx(sum(values.values()) / len(STATES), rel=2e-4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda b: b.variable(), "at least one atom"),
        (lambda b: b.variable("x", "X"), r"\(x\) is declared twice"),
        (lambda b: b.atom("(wet)"), r"\(wet\) is declared twice"),
        (lambda b: b.action("walk", [], []), r"the action \(walk\): there already is one"),
        (lambda b: b.action("a", "at hom", []), r"\(a\): the atom \(at hom\) is not declared. .*\(at home\)"),
        (lambda b: b.action("a", [], None), "expected a name, but found None"),
        (lambda b: b.action("a", [], Not("at home")), "not optional"),
        (
            lambda b: b.action("a", [], ["at home", When("wet", "at work")]),
            r"both \(at home\) and \(at work\)",
        ),
        (lambda b: b.action("a", [], [], cost=-1), "a cost must be a finite number"),
        (lambda b: b.action("a", [], Probabilistic(0.5, "wet")), "takes pairs"),
        (lambda b: b.action("a", [], Probabilistic((float("nan"), "wet"))), "a probability must be"),
        (lambda b: b.action("a", [], Probabilistic((0.6, "wet"), (0.6, []))), "sum to 1.2"),
        (lambda b: b.initial_state("at home", "at work"), "of one variable"),
        (lambda b: (b.initial_state("at home"), b.build([])), "sum to 2, not 1"),
        (lambda b: (b.variable("day", "night"), b.build([])), r"no atom of the variable of \(day\)"),
        (lambda b: b.build("dry"), r"the goal: the atom \(dry\) is not declared"),
        (lambda _: TaskBuilder().build([]), "initial states sum to 0"),
    ],
)
def test_an_error_says_where_and_why(call, message):
    with pytest.raises(InputError, match=message):
        call(commute())
