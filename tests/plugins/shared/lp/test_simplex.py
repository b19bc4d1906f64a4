"""The dual simplex agrees with HiGHS, from below."""

import math

import numpy as np
import pytest
from scipy.optimize import linprog

from ssplan.monitor import Monitor
from ssplan.plugins.shared.lp.linear_program import LinearProgram, SparseMatrix
from ssplan.plugins.shared.lp.simplex import DualSimplex


def simplex_for(matrix, costs, demanding=None):
    rows = SparseMatrix(dict(enumerate(row)) for row in matrix)
    demanding = range(len(matrix)) if demanding is None else demanding
    return DualSimplex(LinearProgram(rows, np.array(costs, dtype=float), demanding, Monitor()), Monitor())


def random_program(generator, height, width, costs):
    entries = generator.choice([-1, -1, -0.75, -0.1, 0.25, 0.5, 0.9, 1], (height, width))
    return entries * (generator.random((height, width)) < 4 / height), generator.choice(costs, width)


def assert_agrees(simplex, matrix, costs, demands):
    found, expected = simplex.minimum(demands), linprog(costs, -matrix, -demands)
    if expected.status == 2:
        assert found == math.inf
    else:
        assert expected.fun * (1 - 1e-7) - 1e-4 * max(costs) / 1e7 - 1e-7 <= found
        assert found <= expected.fun * (1 + 1e-12) + 1e-12


@pytest.mark.parametrize("menu", [[1], [0, 1, 2], [1, 2e3, 1e7]], ids=["unit", "free", "wide"])
@pytest.mark.parametrize(("height", "width"), [(5, 6), (15, 60), (40, 120)])
def test_random_walks(height, width, menu):
    for seed in range(4):
        generator = np.random.default_rng(seed)
        matrix, costs = random_program(generator, height, width, menu)
        simplex, demands = simplex_for(matrix, costs, range(height // 2)), np.zeros(height)
        for step in range(300):
            row = generator.integers(height)
            demands[row] = generator.integers(2) - (row >= height // 2)
            if step % 20:
                simplex.minimum(demands)
            else:
                assert_agrees(simplex, matrix, costs, demands)
        assert simplex.fallbacks == 0


def test_a_solve_on_an_allowance_gives_a_bound_that_the_next_ones_raise():
    length = 30
    simplex = simplex_for(np.eye(length) - np.eye(length, k=-1), np.ones(length))
    simplex.allowance = 50
    bounds = [simplex.minimum(np.ones(length)) for _ in range(200)]
    optimum = length * (length + 1) / 2
    assert 0 < bounds[0] < optimum / 2
    assert max(bounds) <= optimum
    assert bounds[-1] == pytest.approx(optimum)
    assert simplex.fallbacks == 0


def test_highs_takes_over_from_a_solve_that_does_not_end():
    generator = np.random.default_rng(0)
    matrix, costs = random_program(generator, 15, 60, [1, 2, 3])
    simplex = simplex_for(matrix, costs)
    simplex.pivot_limit = 1
    for _ in range(10):
        assert_agrees(simplex, matrix, costs, generator.integers(-1, 2, 15))
    assert simplex.fallbacks > 0


def test_beales_cycling_example():
    # The dual of Beale's (1955) program, on which the textbook rule cycles; its optimum is 1/20.
    matrix = [[0.25, 0.5, 0], [-60, -90, 0], [-0.04, -0.02, 1], [9, 3, 0]]
    assert simplex_for(matrix, [0, 0, 1]).minimum([0.75, -150, 0.02, -6]) == pytest.approx(0.05)


def test_a_tiny_entry_is_not_taken_for_infeasibility():
    assert simplex_for([[1e-20, 0], [-1, 1]], [1, 1]).minimum([1, 0]) <= 2e20


def test_equal_and_useless_columns_are_dropped():
    simplex = simplex_for([[1, 0.5, -1, 0], [0, 0, 1, 1]], [3, 1, 1, 1], demanding=[0])
    assert simplex.program.shape == (1, 1)
    assert simplex.minimum([1, 0]) == pytest.approx(2)


def test_programs_without_rows_or_columns():
    assert simplex_for([], [1]).minimum([]) == 0
    assert simplex_for([[-1]], [1]).minimum([1]) == math.inf
