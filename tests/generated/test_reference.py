"""The reference is itself held to rational arithmetic and to closed forms."""

from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse as sp
from generated import reference
from generated.interpreter import Interpreted
from generated.ppddl_families import machines
from generated.reference import Criterion
from generated.tasks import draw_task

from ssplan.testing import CRITERIA, exact_solution, generate_task


@pytest.mark.parametrize("name", CRITERIA)
def test_small_tasks_have_their_exact_values(name):
    for task in map(generate_task, range(60)):
        graph, exact = Interpreted(task.text, 1000).graph, exact_solution(task, name)
        least, most = graph.optimum(Criterion(name, task.penalty if name == "penalty" else None))
        assert graph.size == len(task.graph)
        assert least * (1 - 1e-9) <= exact.value <= most * (1 + 1e-9)
        assert -graph.mean(graph.arriving.values) == pytest.approx(exact.goal_probability, rel=1e-9, abs=0)


def test_parameters_quantifiers_and_a_discount():
    text = """(define (domain coins)
      (:action toss :parameters (?c - coin) :precondition (and (fair ?c) (not (heads ?c)))
        :effect (and (probabilistic 1/2 (heads ?c)) (increase (total-cost) 3))))
    (define (problem two) (:objects a b bent - coin) (:init (fair a) (fair b))
      (:goal (forall (?c - coin) (or (heads ?c) (not (fair ?c))))))"""
    graph = Interpreted(text, 10).graph
    assert graph.optimum(Criterion("avoid"))[0] == pytest.approx(12)
    # With one coin left V = 3 + V / 4, and with two W = 3 + (V + W) / 4.
    assert graph.optimum(Criterion("discount", 0.5))[0] == pytest.approx(16 / 3)


@pytest.mark.parametrize(("size", "ahead"), [(50, "1/2"), (400, "9/10"), (400, "2/5"), (150, "1/10")])
def test_a_walk_is_precise_however_it_drifts(size, ahead):
    ahead, steps = Fraction(ahead), [Fraction(0)]
    for _ in range(size):  # the expected steps from each state to the next
        steps.append((1 + (1 - ahead) * steps[-1]) / ahead)
    moving = sp.diags_array([float(ahead), float(1 - ahead)], offsets=[1, -1], shape=(size, size)).tolil()
    moving[0, 1], costs, ending = 1, np.ones((size, 1)), np.eye(1, size, size - 1)[0] * float(ahead)
    costs[0] = float(1 / ahead)
    exact = pytest.approx(float(sum(steps)), rel=reference.PRECISION)
    assert reference.solve_chain(moving.tocsr(), ending, costs)[0, 0] == exact
    assert reference.by_elimination(moving.tocsr(), ending, costs)[0, 0] == exact
    assert (reference.by_verified_lu(moving.tocsr(), costs) is None) == (ahead < 0.5)


def test_a_sure_way_counts_however_long_it_takes():
    graph = draw_task(1914, machines).graph
    assert 1e17 < graph.optimum(Criterion("avoid"))[0] < float("inf")
    assert graph.mean(graph.arriving.values) == -1
