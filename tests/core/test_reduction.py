"""Which reductions run, and what the contract offers one from outside."""

import pickle

import attrs
import numpy as np
import pytest
from ppddl_reference import explore_ssp
from reducible_tasks import BLOCKS, lamps, tyres

import ssplan
from ssplan.ground import GroundSSP
from ssplan.plugins.formats.ppddl import read
from ssplan.source import Source
from ssplan.task import Ragged

# Under a discount, waiting for ever costs 1 / (1 - 0.9) = 10.
WAITING = """(define (domain d) (:predicates (done)) (:functions (total-cost))
  (:action finish :effect (and (done) (increase (total-cost) 100)))
  (:action wait :effect (increase (total-cost) 1)))
(define (problem p) (:goal (done)) (:metric minimize (total-cost)))"""


def outside(reduce, keeps=("penalty",)):
    kind = type("Outside", (ssplan.Reduction,), {"reduce": lambda _, task: reduce(task)})
    return [ssplan.Plugin("reduction", "outside", kind, keeps=keeps)]


def without_l0(task):
    return task.with_actions([name != "(light l0)" for name in task.action_names])


@pytest.mark.parametrize("plain", [False, True])
def test_an_idle_action_counts_under_a_discount(plain):
    assert ssplan.solve(WAITING, plain=plain).value == pytest.approx(100)
    for model in (WAITING, read(Source(problem=WAITING, discount=0.9))):
        assert ssplan.solve(model, discount=0.9, plain=plain).value == pytest.approx(10, rel=1e-3)


def test_one_that_is_named_and_does_not_keep_the_objective_stays_off():
    result = ssplan.solve(WAITING, discount=0.9, reductions="relevance+symmetry")
    assert result.value == pytest.approx(10, rel=1e-3)
    assert result.config["reductions"] == "symmetry"
    assert any("'relevance' is off" in note and "discount" in note for note in result.notes)


def test_a_task_that_came_reduced_for_another_objective_gets_a_note():
    notes = ssplan.solve(read(Source(problem=WAITING)), discount=0.9).notes
    assert any("reduced by 'relevance'" in note for note in notes)


def test_none_runs_for_an_objective_that_they_do_not_know():
    class Own(ssplan.Transform):
        def objective(self):
            return ssplan.Objective(name="own", give_up_cost=100)

    result = ssplan.solve(lamps(3), dead_ends=Own, heuristic="zero")
    assert (result.statistics["reductions"], result.value) == ([], pytest.approx(6, rel=1e-3))


def test_plain_runs_only_the_papers():
    assert ssplan.solve(BLOCKS, plain=True).statistics["reductions"] == ["relevance"]
    assert ssplan.solve(lamps(3), plain=True).statistics["reductions"] == []
    assert ssplan.solve(read(Source(problem=BLOCKS, prune=False)), plain=True).statistics["reductions"] == []


def test_an_outside_one_runs_by_default_and_before_the_canonicalisers():
    result = ssplan.solve(lamps(4, "(lit l0)"), plugins=outside(lambda task: task))
    assert "outside" in result.config["reductions"]
    assert "outside" not in result.statistics["reductions"]
    # Were the lamps already taken to be alike, l0 could be lit by renaming.
    result = ssplan.solve(lamps(4), plugins=outside(without_l0))
    assert (result.statistics["reductions"][-2:], result.value) == (["outside", "symmetry"], 500)
    assert ssplan.solve(lamps(4), plugins=outside(without_l0), dead_ends="avoid").value == pytest.approx(8)


def test_a_faulty_one_is_named():
    for reduce in (lambda _: None, lambda _: 1 / 0):
        with pytest.raises(ssplan.PluginError, match="reduction 'outside'"):
            ssplan.solve(lamps(2), plugins=outside(reduce))


def test_evaluation_trusts_no_outside_one(cli, tmp_path):
    (tmp_path / "task.pddl").write_text(lamps(2))
    (tmp_path / "free.py").write_text(
        "import attrs, ssplan\n"
        "class Free(ssplan.Reduction):\n"
        "    def reduce(self, task): return attrs.evolve(task, action_costs=0 * task.action_costs)\n"
        "@ssplan.hookimpl\n"
        "def ssplan_plugins(): return [ssplan.Plugin('reduction', 'free', Free, keeps='penalty')]\n"
    )
    cli("solve", "task.pddl", "--policy", "p.json")
    outcome = cli("evaluate", "task.pddl", "--policy", "p.json", "--plugin", "free.py", "--json")
    assert outcome.json["value"] == pytest.approx(4)


@pytest.mark.parametrize(("text", "name"), [(tyres(8), "forgetting"), (lamps(6), "symmetry")], ids=range(2))
def test_findings_that_a_task_brings_by_hand_are_used(text, name):
    task = read(Source(problem=text))
    by_hand = attrs.evolve(task, canonicalisers=(), reductions=())
    assert (
        len(explore_ssp(GroundSSP(by_hand, fold=True))) == len(explore_ssp(GroundSSP(task, fold=True))) < 30
    )
    assert ssplan.solve(by_hand, plain=True).statistics["reductions"] == [name]
    assert ssplan.solve(by_hand, reductions="none", solver="vi").statistics["generated_states"] > 60


def test_a_delete_tells_the_default_from_other_facts():
    """Places a and b look alike, but a delete leads to a."""
    text = """(define (domain d) (:predicates (at ?p) (won))
      (:action go :parameters (?p ?q) :precondition (at ?p) :effect (and (not (at ?p)) (at ?q))))
    (define (problem p) (:objects a b c) (:init (at c)) (:goal (at c)))"""
    task = read(Source(problem=text, prune=False))
    assert ssplan.solve(task, reductions="symmetry").statistics["reductions"] == ["symmetry"]
    old = task.effects
    effects = attrs.evolve(old, deletes=Ragged.of([[2]] + [[]] * (len(old.costs) - 1)))
    assert np.any(task.action_effects == 0)
    assert (
        ssplan.solve(attrs.evolve(task, effects=effects), reductions="symmetry").statistics["reductions"]
        == []
    )


def test_a_selection_of_actions_keeps_their_parts_together():
    task = read(Source(problem=BLOCKS, prune=False))
    odd = pickle.loads(pickle.dumps(task.with_actions(np.arange(task.action_count) % 2)))
    assert list(odd.action_names) == odd.action_names[:] == task.action_names[1::2]
    for action in range(odd.action_count):
        assert odd.preconditions[action].tolist() == task.preconditions[2 * action + 1].tolist()
        assert odd.action_effects[action] == task.action_effects[2 * action + 1]


@pytest.mark.parametrize(("settings", "value"), [({}, 200), ({"discount": 0.9}, 20)], ids=range(2))
@pytest.mark.parametrize("copies", [False, True])
def test_a_format_that_builds_on_ppddl_gets_only_reductions_that_keep_the_objective(settings, value, copies):
    def doubled(source, _options):
        assert source.prune == (not settings)
        task = read(attrs.evolve(source, costs="total-cost") if copies else source)
        return attrs.evolve(task, action_costs=2 * task.action_costs, minimum_costs=2 * task.minimum_costs)

    result = ssplan.solve(WAITING, format=ssplan.Plugin("format", "doubled", doubled), **settings)
    assert result.value == pytest.approx(value, rel=1e-3)
    assert result.policy.simulate(1).trace[0].value == value / (10 if settings else 1)
