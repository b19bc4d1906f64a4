"""An action goes only if a sure one to the goal applies wherever it does, and costs no more."""

import pytest

import ssplan
from ssplan.plugins.formats.ppddl import read
from ssplan.source import Source


def errand(finish, finish_needs="(near)", rush_cost=2):
    return f"""(define (domain d) (:predicates (near) (key) (done) (late)) (:functions (total-cost))
      (:action approach :effect (and (near) (late) (increase (total-cost) 1)))
      (:action fetch :effect (and (key) (increase (total-cost) 9)))
      (:action finish :precondition {finish_needs} :effect (and {finish} (increase (total-cost) 2)))
      (:action rush :precondition (and (near) (late))
        :effect (and (probabilistic 4/5 (and (done) (not (late)))) (increase (total-cost) {rush_cost}))))
    (define (problem p) (:goal (and (done) (not (late)))) (:metric minimize (total-cost)))"""


SURE = "(done) (not (late))"


@pytest.mark.parametrize(
    ("text", "dropped", "value"),
    [
        (errand(SURE), True, 3),
        (errand(SURE, rush_cost=1), False, 2.25),
        (errand(SURE, "(and (near) (key))"), False, 3.5),
        (errand(SURE, "(or (key) (done))"), False, 3.5),
        (errand("(done)"), False, 3.5),
        (errand(f"{SURE} (late)"), False, 3.5),
        (errand("(probabilistic 1/2 (done)) (not (late))"), False, 3.5),
    ],
    ids=["dominated", "cheaper", "needs more", "needs a formula", "half the goal", "add wins", "unsure"],
)
def test_only_a_dominated_action_goes(text, dropped, value):
    for model in (text, read(Source(problem=text, prune=False, plain=True))):
        result = ssplan.solve(model, reductions="sure-goal")
        assert result.statistics["reductions"] == ["sure-goal"] * dropped
        assert result.value == pytest.approx(value, rel=1e-4)
    assert ("(rush)" not in read(Source(problem=text)).action_names) == dropped


def test_a_faulty_cost_of_a_dominated_action_is_still_refused():
    with pytest.raises(ssplan.InputError, match=r"\(rush\) has a cost that divides by zero"):
        ssplan.solve(errand(SURE, rush_cost="(/ 1 0)"))
