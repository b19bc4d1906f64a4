"""A policy speaks of the user's task, whatever the reductions did."""

import json
import pickle
import re
import shutil
import subprocess

import numpy as np
import pytest
from reducible_tasks import BLOCKS, lamps, tyres, with_dust

import ssplan
from ssplan.errors import Stopped
from ssplan.monitor import Monitor
from ssplan.run import Run
from ssplan.settings import Settings
from ssplan.source import Source

# Each lamp is tried once, so that runs reach every set of lit lamps.
SCATTERED = """(define (domain d) (:predicates (tried ?x) (lit ?x))
  (:action try :parameters (?x) :precondition (not (tried ?x))
    :effect (and (tried ?x) (probabilistic 0.5 (lit ?x))))
  (:action fix :parameters (?x) :precondition (and (forall (?y) (tried ?y)) (not (lit ?x))) :effect (lit ?x)))
(define (problem p) (:objects {}) (:goal (forall (?x) (lit ?x))))"""


def scattered(count):
    return SCATTERED.format(" ".join(f"l{n}" for n in range(count)))


class Stairs(ssplan.Model):
    def __init__(self, name=str):
        self.name = name

    def initial_state(self):
        return self.name(0)

    def is_goal(self, state):
        return state == self.name(2)

    def actions(self, state):
        return ["up"]

    def outcomes(self, state, action):
        return {state: 0.5, self.name(1 if state == self.name(0) else 2): 0.5}


MATRICES = ssplan.Matrices(np.array([[[0.5, 0.5], [0, 1]]]), costs=np.array([[1], [0]]))
RISKY = tyres(3).replace("(spare p1)", "")


@pytest.mark.parametrize("settings", [{}, {"discount": 0.9}, {"dead_ends": "mcmp"}], ids=str)
@pytest.mark.parametrize("model", [BLOCKS, with_dust(RISKY), scattered(4), MATRICES, Stairs()], ids=range(5))
def test_a_result_pickles(model, settings, tmp_path):
    result = ssplan.solve(model, **settings)
    for _ in range(2):  # before and after the policy has made what it makes on demand
        copy = pickle.loads(pickle.dumps(result))
        assert copy.to_json() == result.to_json()
        assert dict(copy.policy) == dict(result.policy)
        assert [*map(copy.policy.value, result.policy)] == [*map(result.policy.value, result.policy)]
        assert copy.policy.simulate(20) == result.policy.simulate(20)
    copy.policy.save(tmp_path / "p.json")
    loaded = pickle.loads(pickle.dumps(ssplan.load_policy(tmp_path / "p.json", model)))
    assert dict(loaded) == dict(result.policy)


def test_real_atoms_are_accepted_and_others_are_not():
    policy = ssplan.solve(with_dust(tyres(3))).policy
    state = {"(at p1)", "(flat)", "(spare p1)", "(spare p2)"}
    for extra in ("(flat)", "(road p0 p1)", "(DUSTY  p2)", "(spare p0)"):
        assert policy[{*state, extra}] == "(mend p1)"
    for extra in ("(dusy p2)", "(dusty p9)", "(dusty)", "(road p1 p0)", "(at p2)"):
        assert {*state, extra} not in policy
        with pytest.raises(KeyError):
            policy.value({*state, extra})


def test_an_atom_that_only_a_dropped_action_makes_true_still_forbids_an_action():
    text = """(define (domain d) (:predicates (done) (broken) (tidy))
      (:action work :precondition (not (broken)) :effect (done))
      (:action smash :effect (broken)) (:action sweep :effect (tidy)))
    (define (problem p) (:goal (done)))"""
    policy = ssplan.solve(text).policy
    assert policy[{"(tidy)"}] == "(work)"
    assert {"(broken)"} not in policy


def test_a_trace_has_the_dropped_and_the_forgotten_atoms_without_the_files(tmp_path):
    # A drive has 2^41 outcomes in the user's task.
    (tmp_path / "task.pddl").write_text(with_dust(tyres(40)))
    result = ssplan.solve(tmp_path / "task.pddl")
    (tmp_path / "task.pddl").unlink()
    simulation = result.policy.simulate(runs=200)
    mended = {step.action.replace("mend", "spare") for step in simulation.trace[:-1]}
    spares = {f"(spare p{n})" for n in range(1, 40)} - mended
    assert simulation.trace[-1].state >= {"(at p40)", "(dusty p0)", *spares}
    assert 5 < sum("dusty" in atom for atom in simulation.trace[1].state) < 36
    assert simulation.confidence_interval[0] < 40 + 39 / 2 < simulation.confidence_interval[1]


def test_nothing_but_the_table_waits_for_the_table(tmp_path):
    policy = ssplan.solve(scattered(40)).policy
    state = {f"(tried l{n})" for n in range(40)} | {f"(lit l{n})" for n in range(40) if n != 17}
    assert (policy[state], policy.value(state), policy.value(set())) == ("(fix l17)", 1, pytest.approx(60))
    assert policy
    assert "renamings" in repr(pickle.loads(pickle.dumps(policy)))
    assert len(policy.simulate(runs=10).trace[-1].state) == 80
    with pytest.raises(ssplan.UsageError, match="more than 200"):
        policy.to_dot()
    with pytest.raises(Stopped):
        policy.save(tmp_path / "p.json", Monitor(time_limit=0.1))
    assert list(tmp_path.glob("*.json")) == []
    assert policy[state] == "(fix l17)"


def test_the_table_has_every_renaming_that_is_reached():
    policy = ssplan.solve(scattered(3)).policy
    assert policy.simulate(5).success_rate == 1
    assert len(policy) == len(set(policy)) == len(policy.state_values) == 1 + 2 + 4 + 7
    assert [policy.value(state) for state in policy] == policy.state_values.tolist()


def test_a_runs_limit_does_not_outlive_it():
    run = Run(Settings())
    effect = ":effect (forall (?m) (probabilistic 1/2 (lit ?m)))"
    result = run.execute(Source(problem=lamps(9).replace(":effect (probabilistic 1/2 (lit ?l))", effect)))
    run.monitor.stop("time-limit")
    assert result.policy.simulate(50).success_rate == 1
    assert len(result.policy) == 2**9 - 1


@pytest.mark.parametrize("reductions", [None, "forgetting", "relevance+forgetting+symmetry"])
def test_a_written_policy_is_followed_on_few_states(reductions, tmp_path):
    # Without relevance the rules look at the dust, and then too the spares must be forgotten.
    text = with_dust(tyres(30)).replace("(forall (?r) (probabilistic 1/2 (dusty ?r)))", "(dusty ?q)")
    result = ssplan.solve(text, reductions=reductions, policy=tmp_path / "p.json")
    assert len(ssplan.load_policy(tmp_path / "p.json", text, time_limit=10)) == len(result.policy) < 100


def test_a_discounted_policy_may_not_rest_where_a_dropped_schema_applies(tmp_path):
    text = """(define (domain d) (:predicates (done) (dead))
      (:action try :precondition (not (dead)) :effect (probabilistic 0.5 (done) 0.5 (dead)))
      (:action haunt :precondition (dead) :effect (done)))
    (define (problem p) (:goal (and (done) (not (dead)))))"""
    ssplan.solve(text, policy=tmp_path / "p.json")
    with pytest.raises(ssplan.InputError, match="cannot give up"):
        ssplan.load_policy(tmp_path / "p.json", text, discount=0.9)
    ssplan.solve(text, discount=0.9, costs="unit", policy=tmp_path / "p.json")
    assert json.loads((tmp_path / "p.json").read_text())["costs"] == "unit"


def test_a_drawing_has_the_users_states_while_they_are_few():
    policy = ssplan.solve(with_dust(tyres(2))).policy
    assert "(dusty p1)" in policy.to_dot()
    assert "left out" not in policy.to_dot()
    assert "dusty" not in policy.to_dot(max_states=5)
    assert "left out" in policy.to_dot(max_states=5)


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
@pytest.mark.parametrize("filler", ["x" * 20_000, '"\\&é' * 9_000, "a b\n" * 9_000, "W" * 400_000], ids=len)
def test_graphviz_accepts_a_huge_label(filler):
    drawing = ssplan.solve(Stairs(lambda step: f"{step}{filler}")).policy.to_dot()
    assert max(len(text.encode()) for text in re.findall(r'"(?:[^"\\]|\\.)*"', drawing)) < 16_384
    drawn = subprocess.run(["dot", "-Tsvg"], input=drawing, text=True, capture_output=True, check=True)
    assert (drawn.stdout.count("→ up"), drawn.stderr) == (2, "")
