"""Each reduction does find what it is there for. test_semantics.py shows that they keep values."""

from itertools import pairwise

import pytest
from ppddl_reference import explore_ssp, optimal_values

from ssplan.ground import GroundSSP
from ssplan.plugins.formats.ppddl import read
from ssplan.source import Source

BLOCKS = """(define (domain blocks) (:predicates (on ?a ?b) (table ?a) (held ?a) (clear ?a) (free) (dusty ?a))
  (:action lift :parameters (?a) :precondition (and (free) (clear ?a) (table ?a))
    :effect (probabilistic 1/2 (and (held ?a) (not (free)) (not (table ?a)) (not (clear ?a)))))
  (:action stack :parameters (?a ?b) :precondition (and (held ?a) (clear ?b))
    :effect (and (free) (clear ?a) (not (held ?a)) (dusty ?a)
                 (probabilistic 3/4 (and (on ?a ?b) (not (clear ?b))) 1/4 (table ?a))))
  (:action topple :parameters (?a ?b) :precondition (and (on ?a ?b) (clear ?a))
    :effect (and (not (on ?a ?b)) (table ?a) (clear ?b)))
  (:action sweep :parameters (?a) :effect (not (dusty ?a))))
(define (problem p) (:objects a b c)
  (:init (free) (table a) (table b) (table c) (clear a) (clear b) (clear c))
  (:goal (and (on a b) (on b c))))"""

TYRES = f"""(define (domain tyres) (:predicates (at ?p) (road ?p ?q) (spare ?p) (flat))
  (:action drive :parameters (?p ?q) :precondition (and (at ?p) (road ?p ?q) (not (flat)))
    :effect (and (not (at ?p)) (at ?q) (probabilistic 1/2 (flat))))
  (:action mend :parameters (?p) :precondition (and (at ?p) (spare ?p) (flat))
    :effect (and (not (spare ?p)) (not (flat)))))
(define (problem p) (:objects {" ".join(f"p{n}" for n in range(9))})
  (:init (at p0) {" ".join(f"(road p{n} p{n + 1}) (spare p{n})" for n in range(8))}) (:goal (at p8)))"""


def lamps(count, init="", goal=""):
    return f"""(define (domain lamps) (:predicates (lit ?l) (dim ?l))
      (:action light :parameters (?l) :precondition (not (dim ?l)) :effect (probabilistic 1/2 (lit ?l)))
      (:action coax :parameters (?l ?helper) :precondition (dim ?l) :effect (probabilistic 1/4 (lit ?l))))
    (define (problem p) (:objects {" ".join(f"l{n}" for n in range(count))}) (:init {init})
      (:goal {goal or "(forall (?l) (lit ?l))"}))"""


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
