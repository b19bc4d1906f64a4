"""Holds every registered plugin of the search to exact solutions, under every transform."""

import math
import random
from itertools import islice

import pytest
from graphs import random_graph, solve
from hypothesis import given, settings
from hypothesis import strategies as st

from ssplan import testing
from ssplan.registry import Registry


def declared(kind):
    return [item.plugin for item in Registry().all(kind)]


VARIANTS = [
    *({"solver": plugin.name} for plugin in declared("solver")),
    *({"expansion": plugin.name} for plugin in declared("expansion") if not plugin.needs_task),
    {"solver": "ilao:eliminate=true"},
    {"solver": "cg-ilao:eliminate=true"},
    {"solver": "cg-ilao:eta=1e-4"},
    {"solver": "cg-ilao:eta=0.5,eliminate=true", "expansion": "trial:steps=3"},
    {"solver": "cg-ilao:eta=50", "expansion": "single", "epsilon": 10},
    {"solver": "ftvi:batch=1,progress=10"},
    {"gap": 1e-9},
]


def some_tasks(count, name, plain=False):
    """Each test has seeds of its own, so that few for each still cover many."""
    tasks = map(testing.generate_task, random.Random(f"{name} {plain}").sample(range(200), 200))
    # The published algorithms take millions of sweeps on a rare event, or to climb to a large penalty.
    quick = (task for task in tasks if not plain or ("/1000" not in task.text and task.penalty <= 500))
    return list(islice(quick, count))


def label(variant):
    return ",".join(map(str, variant.values()))


@pytest.mark.parametrize(
    ("kind", "name"),
    [(kind, plugin.name) for kind in ("solver", "expansion", "heuristic") for plugin in declared(kind)],
)
@pytest.mark.parametrize("plain", [False, True])
def test_generated_ppddl_tasks(kind, name, plain):
    """The kit also calls the solver without a driver, so that it cannot pass on the driver's work."""
    testing.check_settings(tasks=some_tasks(5, name, plain), plain=plain, **{"heuristic": "hmax", kind: name})


@pytest.mark.parametrize("solver", ["ilao:eliminate=true", "cg-ilao:eliminate=true", "ftvi:batch=1"])
def test_solvers_with_options(solver):
    testing.check_solver(solver, tasks=some_tasks(8, solver), dead_ends=["penalty", "avoid"])


@pytest.mark.parametrize("name", Registry().names("reduction"))
def test_each_reduction_alone(name):
    testing.check_settings(tasks=some_tasks(5, name), reductions=name, heuristic="hmax", plain=False)
    testing.check_settings(tasks=some_tasks(15, name), reductions=name, heuristic="hmax", discount=0.9)


@pytest.mark.parametrize("name", Registry().names("heuristic"))
def test_each_heuristic_under_a_discount(name):
    testing.check_heuristic(name, tasks=some_tasks(15, name), discount=0.9)


def at_most(first, second):
    return first <= second + 1e-9 * max(1, second)


def check_graph(variant, seed, criterion, plain):
    graph = random_graph(seed)
    exact = testing.exact_solution(graph, criterion)

    def inconsistent_estimates(objective):
        chance = random.Random(seed)
        values = testing.exact_solution(graph, objective.name).values
        shares = {state: chance.choice([0, 0, 0.5, 0.999, 1]) for state in values}
        return {state: share and share * values[state] for state, share in shares.items()}

    quick = [None, 0, 0.7][seed % 3]
    result = solve(graph, inconsistent_estimates, quick=quick, dead_ends=criterion, plain=plain, **variant)
    if plain and result.status == "improper":
        return
    assert result.status == ("unsolvable" if exact.value == math.inf else "solved")
    if result.status == "unsolvable" or (criterion == "mcmp" and exact.least_loss < 1e-10):
        return
    assert at_most(result.lower_bound, exact.value)
    assert at_most(exact.value, result.value)
    assert plain or result.value - result.lower_bound <= variant.get("gap", 1e-4) * max(1, result.value)
    if criterion in ("avoid", "mcmp"):
        assert result.goal_probability == pytest.approx(exact.goal_probability, abs=1e-9)


@pytest.mark.parametrize("variant", VARIANTS, ids=label)
@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 10**9), st.sampled_from(testing.CRITERIA), st.booleans())
def test_random_graphs_with_inconsistent_heuristics(variant, seed, criterion, plain):
    check_graph(variant, seed, criterion, plain)


@pytest.mark.parametrize("variant", VARIANTS, ids=label)
def test_the_same_seed_gives_the_same_policy_and_counters(variant):
    def outcome(task):
        result = solve(random_graph(task), seed=7, **variant)
        counters = result.statistics | {"seconds": None, "peak_memory_mb": None}
        return counters, list(result.policy)

    for task in range(10):
        assert outcome(task) == outcome(task)
