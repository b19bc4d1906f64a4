"""Oversized input is refused with the limit's name, and grounding can be stopped."""

import os

import pytest

from ssplan.errors import InputError, Stopped
from ssplan.ground import GroundSSP
from ssplan.monitor import Monitor
from ssplan.plugins.formats.ppddl import Limits, read
from ssplan.source import Source

SIX = "?a ?b ?c ?d ?e ?f"
COINS = ":effect (forall (?x) (probabilistic 1/2 (p ?x)))"


def task(action, objects, init="", goal="(g)"):
    names = " ".join(f"o{number}" for number in range(objects))
    return f"""(define (domain d) (:predicates (g) (p ?a) (q {SIX})) (:action a {action}))
        (define (problem p) (:objects {names}) (:init {init}) (:goal {goal}))"""


def first_transitions(text, **limits):
    ssp = GroundSSP(read(Source(problem=text), Limits(**limits)))
    return ssp.transitions(ssp.initial_distribution()[0][0])


@pytest.mark.parametrize(
    ("text", "limits", "name"),
    [
        (task(":effect (g)", 1000), {"max_bytes": 1000}, "max_bytes"),
        ("(" * 10**6, {}, "max_depth"),
        (task(f":parameters ({' '.join(f'?x{n}' for n in range(101))})", 2), {}, "max_variables"),
        (task(f":parameters ({SIX}) :effect (g)", 100), {}, "max_actions"),
        (task(f":parameters ({SIX}) :effect (q {SIX})", 100), {"max_atoms": 10_000}, "max_atoms"),
        (task(":parameters (?a) :effect (p ?a)", 100), {"max_atoms": 50}, "max_atoms"),
        (task(f":precondition (forall ({SIX}) (q {SIX}))", 100), {}, "max_size"),
        (task(":precondition (forall (?a) (forall (?b) (not (p ?a))))", 100), {"max_size": 999}, "max_size"),
        (task(COINS, 40, goal="(forall (?x) (p ?x))"), {}, "max_outcomes"),
        (
            task("", 9, " ".join(f"(probabilistic .5 (p o{n}))" for n in range(9))),
            {"max_outcomes": 99},
            "max_outcomes",
        ),
    ],
    ids=lambda argument: str(argument)[-20:],
)
def test_a_refusal_names_its_limit(text, limits, name):
    with pytest.raises(InputError, match=f"--format ppddl:{name}=N"):
        first_transitions(text, **limits)


def test_the_depth_can_be_raised():
    text = task(f":precondition {'(or (g) (and ' * 700} {'))' * 700} :effect (p o0)", 1, goal="(p o0)")
    assert len(first_transitions(text, max_depth=2000)) == 1


def test_forty_independent_effects_stay_factored():
    assert len(read(Source(problem=task(COINS, 40, goal="(forall (?x) (p ?x))"))).effects.costs) < 100
    # Here they have only two results.
    ((_, _, outcomes),) = first_transitions(task(":effect (forall (?x) (probabilistic 1/2 (g)))", 40))
    assert sorted(chance for _, chance in outcomes) == pytest.approx([2**-40, 1 - 2**-40], rel=1e-12, abs=0)


def test_a_stop_ends_the_grounder_and_its_child():
    monitor = Monitor()
    monitor.listen(lambda progress: monitor.stop())
    with pytest.raises(Stopped):
        read(Source(problem=task(f":parameters ({SIX}) :effect (q {SIX})", 100), monitor=monitor))
    with pytest.raises(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
