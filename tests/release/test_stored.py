"""Files that release 0.1.0 wrote still open, whole, and its counters under --plain are unchanged."""

import csv
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from command_line import spawn
from release.record import HERE, POLICIES, STORED, Stairs, plain_counters

import ssplan

COUNTERS = json.loads((HERE / "counters.json").read_text())
# Worked out by hand, but for the tyres and the forest, whose values are the release's.
VALUES = {
    "delivery": 1 + 4 + 0.98 + 0.02 * 500,
    "delivery-max-prob": 0,
    "delivery-discounted": 1 + 0.9 * 4 + 0.81 * (0.98 + 0.02 * 10),
    "tyres": 11.859375,
    "parcels": 4 * (1 + 3 / 0.5),
    "forest": (26.244 + 29.484 + 33.484) / 3,
    "walk": 1 / 0.5 + 2 / 0.25,
}


@pytest.fixture(autouse=True)
def _in_a_copy(cli, tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)


def restored(name):
    return (STORED / name).read_text().replace("FOLDER", str(Path.cwd()))


def restore_database(name, path):
    Path(path).parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(restored(name))


def column(path, query):
    with closing(sqlite3.connect(path)) as database:
        return [row[0] for row in database.execute(query)]


@pytest.mark.parametrize("name", POLICIES)
def test_a_policy(cli, name):
    arguments = [POLICIES[name].split()[0], "--policy", f"{name}.json"]
    evaluation = cli("evaluate", *arguments, "--json").json
    assert (evaluation["status"], evaluation["value"]) == ("valid", pytest.approx(VALUES[name], rel=1e-6))
    assert cli("simulate", *arguments, "--runs", 20, "--json").json["runs"] == 20
    assert cli("draw", *arguments, "--max-states", 5000).out.startswith("digraph")


def test_a_policy_for_a_python_model():
    policy = ssplan.load_policy("stairs.json", Stairs())
    assert dict(policy) == {(0, frozenset({"fresh"})): ("climb", 1)} | {
        (step, frozenset()): ("climb", 1) for step in (1, 2)
    }


@pytest.mark.parametrize("name", ["forest", "walk"])
def test_a_matrix_file(cli, name):
    assert cli("solve", *POLICIES[name].split(), "--json").json["value"] == pytest.approx(VALUES[name])


def test_a_config_file(cli):
    Path("config.toml").write_text(restored("config.toml"))
    result = cli("solve", "--config", "config.toml", "--json").json
    assert result["value"] == pytest.approx(29.5)
    config = result["config"]
    assert (config["heuristic"]["size"], config["time_limit"], config["memory_limit"]) == (3, 1800, 8192)


def test_the_history(cli):
    restore_database("history.sql", "home/history.sqlite")
    stored = column("home/history.sqlite", "SELECT entry FROM invocations ORDER BY id DESC")
    listed = cli("history", "--json").json
    assert len(listed) == len(POLICIES)
    for old, new in zip(map(json.loads, stored), listed, strict=True):
        assert {key: new[key] for key in old} == old
    assert "parcels.pddl" in cli("history", 5).out
    for number, name in enumerate(POLICIES, 1):
        assert cli("rerun", number, "--json").json["value"] == pytest.approx(VALUES[name], rel=1e-4)


def test_an_experiment_reports_and_resumes():
    pytest.importorskip("distributed")
    restore_database("experiment.sql", "results/runs.sqlite")
    assert spawn("report", "results").code == 0
    with Path("results.csv").open() as old, Path("results/results.csv").open() as new:
        for before, after in zip(csv.DictReader(old), csv.DictReader(new), strict=True):
            assert {key: after[key].replace(str(Path.cwd()), "FOLDER") for key in before} == before

    results = set(column("results/runs.sqlite", "SELECT result FROM results"))
    assert spawn("experiment", "grid.toml", "--out", "results", "--jobs", 1).code == 0
    assert results <= set(column("results/runs.sqlite", "SELECT result FROM results"))
    assert column("results/runs.sqlite", "SELECT status FROM plan JOIN results USING (key)") == ["solved"] * 4


@pytest.mark.parametrize("task", COUNTERS)
def test_the_counters_under_plain(task):
    assert {run: plain_counters(task, run) for run in COUNTERS[task]} == COUNTERS[task]
