"""Bounds and values where doubles are at their limit, against rational arithmetic and closed forms."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse as sp
from graphs import GOAL, Graph, solve
from hypothesis import given, settings
from hypothesis import strategies as st

import ssplan
from ssplan.testing import CRITERIA, exact_solution

HALF = Fraction(1, 2)


def admits_rounding(result):
    return any("Rounding" in note or "floating-point" in note for note in result.notes)


def rare_graph(seed):
    """Few states and many cycles, most of them free, that are left with chances down to 1e-30."""
    chance = random.Random(seed)
    states = list(range(chance.randint(2, 7)))
    costs = chance.choice([[0], [0, 0, 0, 1], [0, 1, 50], [1]])
    shares = [HALF, Fraction(1, 4), *(Fraction(1, 10 ** chance.choice([3, 6, 9, 12, 15, 30])) for _ in "ab")]

    def outcomes():
        drawn, rest = {}, Fraction(1)
        for _ in range(chance.choice([0, 1, 1, 2])):
            target, share = chance.choice([*states, GOAL, GOAL, "dead"]), rest * chance.choice(shares)
            drawn[target], rest = drawn.get(target, 0) + share, rest - share
        target = chance.choice([*states, *states, *states, GOAL, "dead"])
        return drawn | {target: drawn.get(target, 0) + rest}

    actions = {
        s: {f"a{n}": (chance.choice(costs), outcomes()) for n in range(chance.randint(1, 3))} for s in states
    }
    return Graph(actions | {"dead": {}}, penalty=chance.choice([500, 10**9]))


def check_rare_graph(seed, criterion, solver):
    graph = rare_graph(seed)
    exact = exact_solution(graph, criterion)
    result = solve(graph, dead_ends=criterion, solver=solver)
    assert result.status == ("unsolvable" if exact.value == math.inf else "solved")
    if result.status == "unsolvable":
        return
    assert result.lower_bound <= exact.value * (1 + 1e-9)
    if admits_rounding(result):
        return
    if criterion in ("max-prob", "mcmp"):
        assert result.goal_probability == pytest.approx(exact.goal_probability, rel=2e-4, abs=0)
    if criterion == "max-prob":
        assert result.value == pytest.approx(exact.value, rel=2e-4, abs=0)
    elif criterion != "mcmp" or exact.least_loss > 1e-10:
        assert result.value == pytest.approx(exact.value, rel=2e-4, abs=2e-4)


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 10**9), st.sampled_from(CRITERIA), st.sampled_from(["cg-ilao", "lrtdp", "tvi"]))
def test_rare_events_spoil_no_bound(seed, criterion, solver):
    check_rare_graph(seed, criterion, solver)


def corridor(size, *chances):
    """An action for each chance of a step to the right. Any other step goes left."""
    cell = np.arange(size)
    ends = np.tile(cell, 2), np.r_[np.minimum(cell + 1, size - 1), np.maximum(cell - 1, 0)]
    return [
        sp.csr_matrix((np.repeat([right, 1 - right], size), ends), shape=(size, size)) for right in chances
    ]


def passage_time(size, right):
    """From the left wall to the last cell."""
    total = step = 0
    for _ in range(size - 1):
        step = (1 + (1 - right) * step) / right
        total += step
    return total


@pytest.mark.parametrize(("size", "chances"), [(200, [0.25]), (200, [0.25, 0.2]), (3000, [0.1, 0.9])])
def test_a_walk_against_the_drift(size, chances):
    """In the last, the first policy's cost overflows."""
    model = ssplan.Matrices(corridor(size, *chances), goals=[size - 1], initial=0)
    result = ssplan.solve(model, dead_ends="avoid")
    optimum = passage_time(size, max(chances))
    assert result.value == pytest.approx(optimum, rel=1e-9)
    assert result.lower_bound <= optimum * (1 + 1e-9)
    assert result.lower_bound >= optimum * (1 - 1e-4) or (len(chances) > 1 and admits_rounding(result))


def test_a_cost_past_the_range_of_doubles_is_no_dead_end():
    model = ssplan.Matrices(corridor(3000, 0.25), goals=[2999], initial=0)
    with pytest.raises(ssplan.InputError, match="too large"):
        ssplan.solve(model, dead_ends="avoid")
    assert ssplan.solve(model, penalty=500).value == 500


@pytest.mark.parametrize("start", [1, 150, 290])
def test_the_gambler_s_ruin_keeps_its_digits(start):
    playing = np.arange(300)[:, None] > [0, 0]
    model = ssplan.Matrices(corridor(300, 0.3, 0.4), goals=[299], initial=start, available=playing)
    result = ssplan.solve(model, dead_ends="max-prob")
    assert result.goal_probability == pytest.approx((1.5**start - 1) / (1.5**299 - 1), rel=1e-9, abs=0)
    assert not admits_rounding(result)


@pytest.mark.parametrize(("side", "seed"), [(30, 3), (60, 1)])
def test_the_gap_closes_on_a_frozen_lake(side, seed):
    """Its free cycles keep a run going for longer than doubles can count."""
    cell = np.arange(side * side)
    x, y = np.divmod(cell, side)

    def action(dx, dy):
        ways = [(dx, dy), (dy, dx), (-dy, -dx)]
        targets = [np.clip(x + a, 0, side - 1) * side + np.clip(y + b, 0, side - 1) for a, b in ways]
        return sp.csr_matrix((np.full(3 * len(cell), 1 / 3), (np.tile(cell, 3), np.concatenate(targets))))

    ice = np.random.default_rng(seed).random(len(cell)) >= 0.1
    ice[[0, 1, side, -1]] = True
    actions = [action(*way) for way in ((1, 0), (0, 1), (-1, 0), (0, -1))]
    model = ssplan.Matrices(actions, goals=[len(cell) - 1], initial=0, available=np.tile(ice[:, None], 4))
    result = ssplan.solve(model, dead_ends="max-prob")
    assert 0 < result.value * (1 - 1e-4) <= result.lower_bound <= result.value < 1e-4


def test_a_gain_below_rounding_is_not_bounded_away():
    """A solver hands in the gamble's values. The streak is sure to win in the end, but shows only 2^-80."""
    streak = {n: {"toss": (0, {n + 1 if n < 80 else GOAL: HALF, "s": HALF})} for n in range(81)}
    graph = Graph({"s": {"gamble": (0, {GOAL: HALF, "dead": HALF}), "toss": (0, 0)}, "dead": {}} | streak)

    class Gambler(ssplan.Solver):
        def solve(self, epsilon):
            for name in ["s", "dead", *streak]:
                state = graph.numbers[name]
                self.space.set_policy(state, next(iter(self.space.choices_of(state)), None))
                self.space.set_value(state, 1 if name == "dead" else 0.5)
            return True

    plugins = [ssplan.Plugin("solver", "gambler", Gambler)]
    result = solve(graph, dead_ends="max-prob", solver="gambler", plugins=plugins, plain=True)
    assert (result.value, result.lower_bound) == (0.5, 0)
    result = solve(graph, dead_ends="max-prob", solver="gambler", plugins=plugins, admissible="max-prob")
    assert (result.value, result.lower_bound) == (0, 0)
