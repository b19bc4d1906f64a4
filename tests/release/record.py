"""Run with a release installed, this has it write the files in stored/, and counters.json.

Databases are kept as SQL text, in which FOLDER stands for the folder that they were written in.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import chdir, closing
from pathlib import Path

import numpy as np
import scipy.sparse

import ssplan
from ssplan.plugins.formats.matrix import save

HERE = Path(__file__).resolve().parent
STORED = HERE / "stored"
# For each policy, its model and settings.
POLICIES = {
    "delivery": "delivery.pddl",
    "delivery-max-prob": "delivery.pddl --dead-ends max-prob",
    "delivery-discounted": "delivery.pddl --discount 0.9",
    "tyres": "tyres.pddl",
    "parcels": "parcels.pddl --dead-ends mcmp",
    "forest": "forest.npz --discount 0.9",
    "walk": "walk.npz --dead-ends avoid",
}
COUNTERS = ("q_values", "heuristic_calls", "generated_states", "expanded_states", "states", "actions")
SOLVERS = ("cg-ilao", "ilao", "lrtdp", "vi", "tvi", "ftvi", "cg-ilao:eliminate=true", "ilao:eliminate=true")
PLAIN_RUNS = [
    *(f"solver={solver} heuristic={name}" for solver in SOLVERS for name in ("zero", "lmcut", "roc")),
    *(f"expansion={name} heuristic=hmax" for name in ("single", "all", "within", "trial")),
    *(f"dead_ends={name} heuristic=pdb" for name in ("penalty", "avoid", "max-prob", "mcmp")),
    "solver=lp heuristic=zero",
]


class Stairs(ssplan.Model):
    def initial_state(self):
        return (0, frozenset({"fresh"}))

    def is_goal(self, state):
        return state[0] >= 3

    def actions(self, state):
        return [("climb", 1), ("climb", 2)]

    def outcomes(self, state, action):
        return {(state[0] + action[1], frozenset()): 1 / action[1] ** 2, state: 1 - 1 / action[1] ** 2}


def plain_counters(task, settings):
    given = dict(item.split("=", 1) for item in settings.split())
    statistics = ssplan.solve(STORED / task, plain=True, **given).statistics
    return " ".join(str(statistics[name]) for name in COUNTERS)


def command(line):
    env = os.environ | {"SSPLAN_HOME": "home"}
    return subprocess.check_output([sys.executable, "-m", "ssplan", *line.split()], text=True, env=env)


def keep(name, text):
    (STORED / name).write_text(text.replace(str(Path.cwd()), "FOLDER"))


def keep_database(name, path):
    with closing(sqlite3.connect(path)) as database:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        keep(name, "\n".join([*database.iterdump(), f"PRAGMA user_version = {version};\n"]))


def write_files():
    wait, cut = [[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1.0, 0, 0]] * 3
    save(STORED / "forest.npz", ssplan.Matrices(np.array([wait, cut]), np.array([[0, 0], [0, 1], [4, 2]])))
    step = scipy.sparse.csr_array([[0.5, 0.5, 0], [0, 0.75, 0.25], [0, 0, 1]])
    save(STORED / "walk.npz", ssplan.Matrices([step], costs=[[1], [2], [0]], goals=[2], initial=0))
    ssplan.solve(Stairs(), policy=STORED / "stairs.json")
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    for name, arguments in POLICIES.items():
        command(f"solve {arguments} --policy {name}.json")
        keep(f"{name}.json", Path(f"{name}.json").read_text())
    keep_database("history.sql", "home/history.sqlite")
    settings = "--dead-ends avoid --heuristic pdb:size=3 --solver ilao --time-limit 30m --memory-limit 8G"
    keep("config.toml", command(f"solve delivery.pddl {settings} --format ppddl --print-config"))
    command("experiment grid.toml --out results --jobs 1")
    keep_database("experiment.sql", "results/runs.sqlite")
    command("report results")
    keep("results.csv", Path("results/results.csv").read_text())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tasks").mkdir()
        with chdir(Path(folder, "tasks")):
            write_files()
    tasks = ("delivery.pddl", "parcels.pddl", "tyres.pddl")
    counters = {task: {run: plain_counters(task, run) for run in PLAIN_RUNS} for task in tasks}
    (HERE / "counters.json").write_text(json.dumps(counters, indent=1) + "\n")
