"""Explanations, tables and drawings."""

import csv
import math
import re

import numpy as np
import pytest
from policy_models import CLIMBER, Corridor, random_model

import ssplan


def q_values(policy, *place, **options):
    return [(entry.action, pytest.approx(entry.value)) for entry in policy.explain(*place, **options)]


def test_every_action_of_the_users_task_is_explained():
    policy = ssplan.solve(CLIMBER, penalty=10).policy
    # No reduced task has the wave, and the policy never calls.
    assert q_values(policy, ["(up)"]) == [("(climb)", 5), ("(call)", 6), ("(wave)", 7)]
    assert [(entry.chance, entry.goal_probability) for entry in policy.explain(["(up)"])[:2]] == [
        (1, 0.6),
        (0, 1),
    ]
    assert q_values(policy, ["(UP)", "(ladder)"]) == [("(descend)", 1), ("(wave)", 3), ("(climb)", 5)]
    assert (q_values(policy, ["(hurt)"]), policy.explain(["(down)"])) == ([(None, 10)], [])
    with pytest.raises(KeyError):
        policy.explain(["(upp)"])


def test_without_time_there_are_bounds():
    call = next(
        each
        for each in ssplan.solve(CLIMBER, penalty=10).policy.explain(["(up)"], time_limit=0)
        if each.action == "(call)"
    )
    assert call.value is None
    assert (call.lower_bound, call.upper_bound) == (5, 15)


def test_where_dead_ends_are_free_the_safest_action_is_first():
    policy = ssplan.solve(CLIMBER, dead_ends="mcmp").policy
    assert q_values(policy, ["(up)"]) == [("(call)", 6), ("(wave)", 8), ("(climb)", 1)]


@pytest.mark.parametrize("discount", [None, 0.7])
@pytest.mark.parametrize("seed", range(4))
def test_q_values_match_value_iteration(seed, discount):
    transitions, costs = random_model(seed, states=12)
    # Sparse rows leave states that the policy never meets.
    transitions *= transitions >= np.sort(transitions, axis=2)[:, :, -2:-1]
    transitions[:, :, -1] += 0.2
    transitions /= transitions.sum(axis=2, keepdims=True)
    rewards = -costs if discount is None else np.where(costs > 0, 1 - costs, 0)
    policy = ssplan.solve(
        ssplan.Matrices(transitions, rewards, initial=0, goals=[11]), discount=discount
    ).policy
    q = np.zeros_like(costs)
    for _ in range(400):
        q = rewards + (discount or 1) * (transitions @ q.max(axis=1)).T
    for state in (0, 5):
        assert q_values(policy, state) == sorted(enumerate(q[state]), key=lambda pair: -pair[1])


def test_giving_up_a_goal_and_an_unknown_state_differ():
    policy = ssplan.solve(CLIMBER, penalty=10).policy
    states = (["(up)"], ["(hurt)"], ["(down)"], ["(up)", "(ladder)"], ["(upp)"])
    assert [*map(policy.status, states)] == ["act", "give up", "goal", "unknown", "unknown"]
    assert [*map(policy.goal_probability, states[:3])] == [0.6, 0, 1]
    numbered = ssplan.solve(ssplan.Matrices(random_model(0)[0], goals=[6])).policy
    assert [*map(numbered.status, (0, 6, 7, -1, "a", 2**70))] == ["act", "goal", *["unknown"] * 4]


def test_the_table_and_its_csv(tmp_path):
    policy = ssplan.solve(CLIMBER, penalty=10).policy
    assert policy.table() == [
        {"state": {"(up)"}, "action": "(climb)", "value": 5, "goal_probability": 0.6},
        {
            "state": set(next(state for state in policy if policy[state] is None)),
            "action": None,
            "value": 10,
            "goal_probability": 0,
        },
    ]
    names = ["=1+1", 'a,"b"\n', -3, "end"]
    ssplan.solve(Corridor(name=names.__getitem__)).policy.to_csv(tmp_path / "p.csv")
    with (tmp_path / "p.csv").open(newline="") as file:
        rows = {row["state"]: float(row["value"]) for row in csv.DictReader(file)}
    assert rows == pytest.approx({"'=1+1": 3.75, 'a,"b"\n': 2.5, "-3": 1.25})


def test_a_drawing_has_costs_and_values_and_can_be_cut():
    assert "→ (climb)\\ncost 1\\nvalue 5, goal 0.6" in ssplan.solve(CLIMBER, penalty=10).policy.to_dot()

    class Forks(Corridor):
        def is_goal(self, state):
            return len(state) == 9

        def outcomes(self, state, action):
            return {state + "a": 0.9, state + "b": 0.1}

    drawing = ssplan.solve(Forks(name=lambda _: "s")).policy.to_dot(likeliest=4)
    assert re.findall(r'label="(s[ab]*)\\n', drawing) == ["s", "sa", "saa", "saaa"]
    assert drawing.count("-> more") == 4


def test_the_commands(cli, tmp_path):
    (tmp_path / "task.pddl").write_text(CLIMBER)
    files = ["task.pddl", "--policy", "p.json"]
    cli("solve", *files, "--penalty", 10)
    actions = cli("explain", *files, "--json").json["actions"]
    assert [(each["action"], each["value"]) for each in actions] == [
        ("(climb)", 5),
        ("(call)", 6),
        ("(wave)", 7),
    ]
    assert re.search(
        r"no rule.*\n.*\n +1 +1  \(descend\)", cli("explain", *files, "--state", "(up) (ladder)").out
    )
    assert [cli("explain", *files, "--state", text).code for text in ("up", "(upp)")] == [36, 36]
    assert cli("evaluate", *files, "--csv", "p.csv", "--json").json["expected"] == {"cost": 1}
    assert "(up),(climb),5.0,0.6" in (tmp_path / "p.csv").read_text()
    assert "likeliest" in cli("draw", *files, "--likeliest", 1).out
    simulated = cli("simulate", *files, "--json", "--worst", 0.2).json
    assert (simulated["cvar"], simulated["quantiles"]["0.5"]) == (11, 1)
    assert [each["least"] for each in simulated["histogram"]] == [1, 11]
    assert math.isclose(simulated["histogram"][0]["runs"], 600, abs_tol=50)
    assert re.search(r"\n +11 +\d+  #+\n", cli("simulate", *files).out)


def test_a_state_that_no_search_met_is_explained():
    class Midway(Corridor):
        def initial_state(self):
            return 2

    policy = ssplan.solve(Midway()).policy
    assert policy.status(0) == "unknown"
    assert q_values(policy, 0) == [("run", 3.75), ("walk", 4.5)]
