"""Each reduction does find what it is there for. test_values.py shows that they keep values."""

from itertools import pairwise

import pytest
from ppddl_reference import explore_ssp, optimal_values
from reducible_tasks import BLOCKS, lamps, tyres

import ssplan
from ssplan.ground import GroundSSP
from ssplan.plugins.formats.ppddl import read
from ssplan.source import Source

TYRES = tyres(8)


def size_and_value(text, plain=False):
    ssp = GroundSSP(read(Source(problem=text, plain=plain)), fold=True)
    graph = explore_ssp(ssp)
    return len(graph), pytest.approx(optimal_values(graph, 500)[ssp.initial_distribution()[0][0]])


def test_each_block_gets_a_variable_and_what_cannot_matter_goes():
    task = read(Source(problem=BLOCKS))
    variables = [set(task.atoms[start:stop]) for start, stop in pairwise(task.variable_starts)]
    assert {"(on a b)", "(on a c)", "(table a)", "(held a)"} in variables
    assert not any("dusty" in str(atom) for atom in task.atoms)
    assert not any("sweep" in name for name in task.action_names)
    assert "(sweep a)" in read(Source(problem=BLOCKS, prune=False)).action_names


def test_spares_behind_the_car_are_forgotten():
    # Eight drives, and a mend after half of the first seven.
    assert size_and_value(TYRES) == (1 + 3 * 7 + 1, 11.5)
    assert size_and_value(TYRES, plain=True)[0] > 2**8


def test_equal_actions_are_merged():
    text = lamps(3, "(dim l0)")
    assert [read(Source(problem=text, plain=plain)).action_count for plain in (False, True)] == [3, 5]


@pytest.mark.parametrize(
    ("text", "size", "value"),
    [
        (lamps(30), 31, 60),
        (lamps(6, "(dim l0) (dim l1)"), 3 * 5, 2 * 4 + 4 * 2),
        (lamps(6, "(lit l2) (lit l4)"), 5, 8),
        # Too many renamings of the initial state: the lit lamps are told from the others.
        (lamps(40, " ".join(f"(lit l{n})" for n in range(20))), 21, 40),
    ],
    ids=range(4),
)
def test_interchangeable_objects_are_counted_rather_than_named(text, size, value):
    assert size_and_value(text) == (size, value)


def test_plain_does_not_fold():
    assert size_and_value(lamps(6), plain=True) == (2**6, 12)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (BLOCKS, "relevance"),
        (BLOCKS, "unread-atoms"),
        (BLOCKS.replace(":effect (not (dusty ?a))", ":effect (and)"), "idle-actions"),
        (lamps(3, "(dim l0)"), "equal-actions"),
        (TYRES, "forgetting"),
        (lamps(4), "symmetry"),
        (
            """(define (domain d) (:predicates (done) (dead) (seen))
              (:action try :precondition (not (dead)) :effect (probabilistic 0.9 (done) 0.1 (dead)))
              (:action haunt :precondition (dead) :effect (done)))
            (define (problem p) (:goal (and (done) (not (dead)))))""",
            "dead-end-pruning",
        ),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_each_works_alone_inside_the_format_and_on_a_finished_task(text, name):
    whole = ssplan.solve(text, reductions="none")
    assert (whole.statistics["reductions"], whole.config["reductions"]) == ([], "none")
    for model in (text, read(Source(problem=text, prune=False))):
        result = ssplan.solve(model, reductions=name)
        assert (result.statistics["reductions"], result.config["reductions"]) == ([name], name)
        assert result.value == pytest.approx(whole.value, rel=1e-4)
