"""The SSP of a ground task: packing, numbering and the order of actions."""

import pytest
from ppddl_reference import explore_ssp

from ssplan.ground import GroundSSP
from ssplan.plugins.formats.ppddl import read
from ssplan.source import Source


def switches(count, effect="(on ?s)"):
    return read(
        Source(
            problem=f"""(define (domain d) (:predicates (on ?s))
              (:action flip :parameters (?s) :precondition (not (on ?s)) :effect {effect}))
            (define (problem p) (:objects {" ".join(f"s{n}" for n in range(count))})
              (:goal (forall (?s) (on ?s))))""",
            prune=False,
        )
    )


def test_every_state_gets_one_number_as_the_table_grows():
    ssp = GroundSSP(switches(10))
    states = sorted(explore_ssp(ssp))
    assert states == list(range(2**10))
    assert [ssp.state_of(facts, create=False) for facts in ssp.state_facts(states)] == states


def test_states_of_several_words():
    ssp, state, flipped = GroundSSP(switches(150)), 0, set()
    while not ssp.is_goal(state):
        action, _, ((state, _),) = ssp.transitions(state)[0]
        flipped.add(ssp.action_label(action).replace("flip", "on"))
        assert ssp.state_label(state) == flipped
    assert len(flipped) == 150


def test_many_outcomes_are_distinct_and_independent():
    ssp = GroundSSP(switches(7, "(forall (?t) (probabilistic 1/4 (on ?t)))"))
    for _, _, outcomes in ssp.transitions(0):
        assert len(dict(outcomes)) == len(outcomes) == 2**7
        for state, probability in outcomes:
            on = len(ssp.state_label(state))
            assert probability == pytest.approx(0.25**on * 0.75 ** (7 - on))


def test_the_seed_decides_the_order_of_actions():
    task = switches(10)
    first, again, other = ([entry[0] for entry in GroundSSP(task, seed).transitions(0)] for seed in (1, 1, 2))
    assert first == again != other
    assert sorted(first) == sorted(other)


def test_states_that_do_not_exist():
    ssp = GroundSSP(switches(2))
    assert ssp.state_of([1, 3], create=False) is None
    with pytest.raises(IndexError):
        ssp.is_goal(1)
    with pytest.raises(ValueError, match="one fact of each variable"):
        ssp.state_of([0, 1])


def test_an_outcome_whose_probability_underflows_is_kept():
    ssp = GroundSSP(switches(2, "(forall (?t) (probabilistic 1e-200 (on ?t)))"))
    assert [len(outcomes) for *_, outcomes in ssp.transitions(0)] == [4, 4]


def test_sampled_outcomes_have_the_actions_distribution():
    ssp = GroundSSP(switches(60, "(forall (?t) (probabilistic 1/4 (on ?t)))"))
    samples = [ssp.outcomes(0, 0, seed) for seed in range(200)]
    assert {len(sample) for sample in samples} == {1}
    sizes = [len(ssp.state_label(sample[0][0])) for sample in samples]
    assert sum(sizes) / 200 == pytest.approx(15, abs=1)
