import csv
import json

import numpy as np
import pytest
from generated import occupation
from limited_tasks import CLIMBER, TRIP, Walk, draw_case, follow

import ssplan


def points(curve):
    return np.array([(corner.amount, corner.value) for corner in curve.corners])


def test_the_corners_of_small_tasks():
    assert points(ssplan.tradeoff(CLIMBER, against="risk")) == pytest.approx(np.array([(0, 22), (0.1, 1)]))
    curve = ssplan.tradeoff(TRIP, against="Fuel", dead_ends="avoid")
    assert points(curve).tolist() == [[1, 9], [2, 4], [10, 1]]
    assert [corner.policy[[]] for corner in curve.corners] == ["(sail)", "(drive)", "(fly)"]
    assert str(curve).splitlines()[2].split() == ["2", "2", "4", "1"]


def test_a_limit_on_the_same_quantity_ends_the_curve():
    curve = ssplan.tradeoff(TRIP, against="fuel", budget={"fuel": 6}, dead_ends="avoid")
    assert points(curve) == pytest.approx(np.array([(1, 9), (2, 4), (6, 2.5)]))
    curve = ssplan.tradeoff(TRIP, against="fuel", budget={"fuel": 0.5}, dead_ends="avoid")
    assert (curve.status, curve.corners, curve.exit_code) == ("unsolvable", (), 11)
    assert "least attainable fuel is 1" in curve.notes[0]


def test_a_wider_tolerance_needs_fewer_corners():
    fine, coarse = (ssplan.tradeoff(Walk(30, 0.5), against="risk", tolerance=it) for it in (1e-3, 0.2))
    assert len(coarse.corners) < len(fine.corners)
    assert (fine.error, coarse.error) <= (1e-3, 0.2)
    amounts, values = points(fine).T
    assert (np.interp(amounts, *points(coarse).T) <= values * (1 + coarse.error) * (1 + 1e-9)).all()


def check(seed):
    model, given, costs, limits = draw_case(seed)
    name, (amount, _) = limits.popitem()
    given["budget"].pop(name, None)
    curve = ssplan.tradeoff(model, against=name, tolerance=1e-5, **given | {"risk": None})
    if curve.status == "unsolvable":
        return curve
    assert curve.error <= 1e-5
    for corner in curve.corners:
        cost, used, *others = follow(
            model, corner.policy, [costs, amount, *(use for use, _ in limits.values())]
        )
        assert (corner.amount, corner.value) == pytest.approx((used, cost), rel=1e-9, abs=1e-13)
        assert all(it <= limit * (1 + 1e-9) for it, (_, limit) in zip(others, limits.values(), strict=True))
    amounts, values = points(curve).T
    for limit in [*(amounts[:-1] + amounts[1:]) / 2, 2 * amounts[-1] + 1]:
        optimum = occupation.least(model.graph, costs, [*limits.values(), (amount, limit)])
        assert np.interp(limit, amounts, values) == pytest.approx(optimum, rel=2e-5, abs=2e-5)
    if amounts[0] > 1e-6:
        assert (
            occupation.least(model.graph, costs, [*limits.values(), (amount, amounts[0] * 0.9999)]) == np.inf
        )
    return curve


def test_the_curve_is_the_lps():
    assert max(len(check(seed).corners) for seed in range(12)) > 3


def test_the_command_writes_a_table_a_plot_and_the_policies(cli, tmp_path):
    (tmp_path / "trip.pddl").write_text(TRIP)
    command = ["tradeoff", "trip.pddl", "--against", "fuel", "--dead-ends", "avoid"]
    outputs = ["--csv", "curve.csv", "--plot", "curve.svg", "--policies", "corners"]
    printed = json.loads(cli(*command, *outputs, "--json").out)
    assert [corner["value"] for corner in printed["corners"]] == [9, 4, 1]
    rows = list(csv.DictReader((tmp_path / "curve.csv").read_text().splitlines()))
    assert [float(row["expected_fuel"]) for row in rows] == [1, 2, 10]
    assert "Expected fuel" in (tmp_path / "curve.svg").read_text()
    assert ssplan.evaluate(tmp_path / "corners/corner-2.json", TRIP).value == 4
    for wrong in (
        outputs[4:],
        ["--plot", "a.txt"],
        ["--csv", "trip.pddl"],
        ["--tolerance", "0"],
        ["--against", "x"],
    ):
        assert cli(*command, *wrong).code == 36
