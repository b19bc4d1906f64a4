"""Each kind of policy is saved, evaluated, simulated, drawn and explained with the value of its solve."""

import json
import pickle

import numpy as np
import pytest
from policy_models import CLIMBER, Corridor, dense_values, random_model
from reducible_tasks import lamps, tyres, with_dust

import ssplan

BATTERY = """(define (domain d) (:predicates (done)) (:functions (battery) (total-cost) (wear))
  (:action try :precondition (>= (battery) 0.5)
    :effect (and (decrease (battery) 0.5) (increase (wear) 2)
      (probabilistic 0.5 (and (done) (increase (total-cost) 1)) 0.5 (increase (total-cost) 10)))))
(define (problem p) (:domain d) (:init (= (battery) 1)) (:goal (done)) (:metric minimize (total-cost)))"""
PRIZE = """(define (domain d) (:requirements :rewards) (:predicates (done) (tipped))
  (:action try :effect (and (decrease (reward) 2) (probabilistic 0.5 (done))))
  (:action tip :precondition (not (tipped)) :effect (and (tipped) (increase (reward) 1))))
(define (problem p) (:domain d) (:goal (done)) (:goal-reward 10) (:metric maximize (reward)))"""
PRISM = """mdp
const int N;
module m
  x : [0..N+1]; b : bool;
  [safe] x<N -> 0.5:(x'=x+1) + 0.5:(b'=!b);
  [fast] x<N -> 0.8:(x'=min(N,x+2)) + 0.2:(x'=N+1);
  [idle] x=1 & b -> true;
endmodule
rewards "t" [safe] true:1; [fast] true:2; [idle] true:1; endrewards
"""
TRANSITIONS, COSTS = random_model(1)
BY_OUTCOME = np.random.default_rng(0).normal(size=TRANSITIONS.shape) - 1
BY_OUTCOME[:, -1] = 0
MODELS = {
    "reduced": with_dust(tyres(3).replace("(spare p1)", "")),
    "symmetric": lamps(3),
    "numbers": BATTERY,
    "python": Corridor(),
    "matrices": ssplan.Matrices(TRANSITIONS, costs=COSTS),
    "signed": ssplan.Matrices(TRANSITIONS, BY_OUTCOME, initial=0),
}
SETTINGS = [
    {"horizon": 4},
    {"horizon": 4, "discount": 0.9},
    {"horizon": 6, "risk": 0.6},
    {"dead_ends": "min-prob"},
]
PROPERTIES = [
    "Pmax=? [!b U x=N]",
    "Pmin=? [F x>=N]",
    "Rmin=? [F x=N]",
    "Rmax=? [F x>=N | b]",
    "Pmax=? [F<=4 x=N]",
    "Rmax=? [C<=5]",
]


def assert_consistent(model, path, **settings):
    result = ssplan.solve(model, policy=path, **settings)
    policy, value = result.policy, pytest.approx(result.value, rel=1e-4, abs=1e-9)
    wrappers = {name: settings[name] for name in settings.keys() & {"wrappers"}}
    assert pickle.loads(pickle.dumps(policy)).evaluate().value == value
    assert ssplan.evaluate(path, model, **wrappers).value == value
    assert ssplan.evaluate(dict(policy), model, **settings).value == value
    simulation = policy.simulate(3000, max_steps=200)
    width = np.ptp(simulation.confidence_interval) + 1e-6
    assert simulation.mean == pytest.approx(result.value, abs=width)
    first = policy.table()[0]
    state, left = first["state"], first.get("steps_left")
    mixed = sum(entry.chance * entry.value for entry in policy.explain(state, left) if entry.chance)
    assert mixed == pytest.approx(first["value"], rel=1e-4, abs=1e-9)
    assert "start ->" in policy.to_dot(likeliest=5)


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
@pytest.mark.parametrize("name", MODELS)
def test_models_and_objectives(name, settings, tmp_path):
    assert_consistent(MODELS[name], tmp_path / "p.json", penalty=20, **settings)


@pytest.mark.parametrize(
    "settings", [{}, {"discount": 0.9}, {"horizon": 2}, {"horizon": 2, "dead_ends": "max-prob"}], ids=str
)
def test_a_files_own_objective(settings, tmp_path):
    assert_consistent(PRIZE, tmp_path / "p.json", costs="metric", **settings)


@pytest.mark.parametrize("text", PROPERTIES)
def test_properties(text, tmp_path):
    (tmp_path / "m.prism").write_text(PRISM)
    assert_consistent(tmp_path / "m.prism", tmp_path / "p.json", property=text, constants={"N": 4})


def test_a_window_on_any_model(tmp_path):
    assert_consistent(CLIMBER, tmp_path / "p.json", wrappers="window:most=5", penalty=20)


def test_a_rule_may_name_only_some_variables_and_serves_any_property(tmp_path):
    (tmp_path / "m.prism").write_text(PRISM)
    rules = [{"state": {"x": x}, "action": "[fast] m:6"} for x in (0, 2)]
    header = {"format": "ssplan-policy", "version": 2, "constants": {"N": 4}, "property": "Pmax=? [F x=N]"}
    (tmp_path / "p.json").write_text(json.dumps(header | {"rules": rules}))
    files = tmp_path / "p.json", tmp_path / "m.prism"
    assert ssplan.evaluate(*files).value == pytest.approx(0.64)
    assert ssplan.evaluate(*files, property="Pmax=? [F<=1 x>=N]").value == pytest.approx(0.2)
    assert ssplan.evaluate(*files, property="Rmax=? [F x=N]").value == np.inf


def test_numbers_in_any_spelling_with_resources_and_the_outcomes_own_costs():
    result = ssplan.solve(BATTERY, penalty=100)
    for atom in ("(= (battery) 0.5)", "( =  (Battery)  1/2 )", "(= battery .50)"):
        assert result.policy[[atom]] == "(try)"
    assert result.expected == pytest.approx({"cost": 8.25, "wear": 3})
    simulation = result.policy.simulate(200)
    assert set(simulation.costs) == {1, 11, 120}
    assert {step.value for step in simulation.trace} <= {0, 1, 10, 100}


@pytest.mark.parametrize("seed", range(4))
def test_a_horizon_matches_backward_induction(seed, tmp_path):
    transitions, costs = random_model(seed)
    model, actions = ssplan.Matrices(transitions, costs=costs), np.arange(7) % 3
    values = dense_values(transitions, costs, np.eye(3)[actions], give_up=9, horizon=5)
    for policy in (actions, lambda state: state % 3):
        assert ssplan.evaluate(policy, model, horizon=5, penalty=9).value == pytest.approx(values.sum() / 7)
    best = [np.full(6, 9.0)]
    for _ in range(5):
        best.append(np.minimum((costs[:-1] + (transitions[:, :-1, :-1] @ best[-1]).T).min(axis=1), 9))
    solved = ssplan.solve(model, horizon=5, penalty=9, policy=tmp_path / "p.json").policy
    for policy in (solved, ssplan.load_policy(tmp_path / "p.json", model)):
        assert len(policy) == len(set(policy)) == 30
        assert [policy.value(*key) for key in policy] == pytest.approx([best[k][s] for s, k in policy])
        assert policy.arrays(2)[0][:-1] == pytest.approx(best[2])


def test_a_policy_by_the_steps_left():
    def hurry(state, steps_left):
        return "walk" if steps_left == 1 else "run"

    assert ssplan.evaluate(hurry, Corridor(1), horizon=2).value == pytest.approx(1.4)
    # Under mcmp a run may end only where its steps cannot suffice.
    with pytest.raises(ssplan.InputError, match="gives up in"):
        ssplan.evaluate(lambda _: None, Corridor(2), horizon=2, dead_ends="mcmp")
    assert ssplan.evaluate(lambda _: None, Corridor(2), horizon=1, dead_ends="mcmp").value == 0
