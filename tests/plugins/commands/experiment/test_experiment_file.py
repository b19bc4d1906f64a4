import codecs
import csv
from importlib import import_module
from pathlib import Path

import pytest
from experiments import BENCHMARKS, COIN_PROBLEM, PLUGIN, lay_out

from ssplan.errors import InputError, UsageError
from ssplan.plugins.commands.experiment import _file, _fingerprint, _store
from ssplan.plugins.commands.experiment._plan import Plan

PROBLEMS = 'problems = ["coin/*.pddl"]\n'
TWO = PROBLEMS + 'plugin = "mine.py"\n[configurations.own]\nheuristic = "mine"\n[configurations.plain]\n'
SHIPPED = Path(__file__).parents[4] / "benchmarks"


def keys(path):
    return {run.configuration: run.key for run in Plan(_file.read(path)).runs()}


def test_lists_make_a_grid(tmp_path):
    text = """seeds = [4, 5]
    expansion = ["tied", "all"]
    [configurations.a]
    heuristic = ["zero", {name = "pdb", size = [1, 2]}]
    [configurations.b]
    expansion = "single"
    heuristic = {name = "pdb", size = [1]}"""
    plan = Plan(_file.read(lay_out(tmp_path, PROBLEMS + text)))
    runs = list(plan.runs())
    assert [run.configuration for run in runs if run.seed == 5] == [
        *(
            f"a expansion={expansion} heuristic={heuristic}"
            for expansion in ("tied", "all")
            for heuristic in ("zero", "pdb:size=1", "pdb:size=2")
        ),
        "b heuristic.size=1",
    ]
    assert len({run.key for run in runs}) == plan.size == 14
    settings = plan.job(12).settings
    assert (settings["expansion"], settings["heuristic"]["size"], settings["seed"]) == ("all", 2, 5)


def test_a_list_in_a_group_makes_further_problems(tmp_path):
    plan = Plan(_file.read(lay_out(tmp_path, f"[groups.g]\n{PROBLEMS}penalty = [1, 9]")))
    found = [(run.configuration, run.problem, plan.job(run.position).given["penalty"]) for run in plan.runs()]
    assert found == [("default", "coin/p1.pddl penalty=1", 1), ("default", "coin/p1.pddl penalty=9", 9)]


def test_constants_and_properties_make_problems_that_depend_on_the_file_of_properties(tmp_path):
    (tmp_path / "m.2.prism").touch()
    (tmp_path / "m.props").touch()
    path = lay_out(tmp_path, 'problems = "m.*"\nproperty = ["p", "q"]\nconstants = {K = [2, 4], N = 3}')
    plan = Plan(_file.read(path))
    assert [run.problem for run in plan.runs()] == [
        f"m.2.prism {name} K={k}" for name in "pq" for k in (2, 4)
    ]
    assert plan.job(3).given["constants"] == {"K": 4, "N": 3}
    (tmp_path / "m.props").write_text("// edited")
    assert len({run.key for each in (plan, Plan(_file.read(path))) for run in each.runs()}) == 8


def test_a_default_that_is_not_named_is_left_to_the_model(tmp_path):
    (tmp_path / "model.npz").touch()
    text = 'problems = "*.npz"\n[configurations.free]\n[configurations.named]\nsolver = "cg-ilao"'
    plan = Plan(_file.read(lay_out(tmp_path, text)))
    assert ["solver" in plan.job(position).given for position in (0, 1)] == [False, True]
    assert len({run.key for run in plan.runs()}) == 2


def test_a_group_takes_its_problems_and_sets_their_penalty(tmp_path):
    path = lay_out(tmp_path, PROBLEMS + 'penalty = 7\n[groups.big]\nproblems = "coin/p[2].pddl"\npenalty = 9')
    (tmp_path / "coin/p2.pddl").write_text(COIN_PROBLEM)
    plan = Plan(_file.read(path))
    found = [(run.domain, run.problem, plan.job(run.position).settings["penalty"]) for run in plan.runs()]
    assert found == [("coin", "coin/p1.pddl", 7), ("big", "coin/p2.pddl", 9)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed = 1", "under 'seeds'"),
        ("seeds = [1, 1]", "twice"),
        ("seeds = 3", "list of whole numbers"),
        ("time_limt = 3", "Did you mean 'time_limit'"),
        ('time_limit = "soon"', "time_limit cannot be 'soon'"),
        ('baseline = "x"', "no configuration"),
        ('include = "grid.toml"', "includes itself"),
        ("solver = []", "empty"),
        ("solver = cg", "line 2"),
        ("configurations = 3", "named tables"),
        ('[configurations.a]\nheuristic = ["zero", "rok"]', r"\[configurations.a\].*Did you mean 'roc'"),
        ('[configurations.a]\nheuristic = "pdb:sise=2"', "no option 'sise'"),
        ('[configurations.a]\nheuristic = ["zero", "zero"]', "twice"),
        ("[configurations.a]\nseeds = [1]", "top of the file"),
        (f"[groups.g]\n{PROBLEMS}penalty = -1", r"\[groups.g\].*above 0"),
        (f"[groups.g]\n{PROBLEMS}penalty = 1\n[configurations.a]\npenalty = 2", "also set by"),
        (f"penalty = {list(range(1, 200))}\nepsilon = {list(range(1, 200))}", "more than 10,000"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(UsageError, match=f"grid.toml.*{message}"):
        Plan(_file.read(lay_out(tmp_path, PROBLEMS + text)))


def test_missing_files_are_found_before_anything_runs(tmp_path):
    with pytest.raises(InputError, match="no problem file matches 'coin/q"):
        _file.read(lay_out(tmp_path, 'problems = ["coin/p*", "coin/q*"]'))
    path = lay_out(tmp_path, PROBLEMS)
    (tmp_path / "coin/domain.pddl").unlink()
    with pytest.raises(InputError, match="no domain file"):
        keys(path)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    path = lay_out(tmp_path, TWO)
    expected = keys(path)
    for content in (codecs.BOM_UTF8 + TWO.replace("\n", "\r\n").encode(), TWO.encode("utf-16")):
        path.write_bytes(content)
        assert keys(path) == expected


@pytest.mark.parametrize(
    ("name", "edit", "repeated"),
    [
        ("coin/p1.pddl", lambda text: text + " ", {"own", "plain"}),
        ("coin/domain.pddl", lambda text: text.replace("0.5", "0.6"), {"own", "plain"}),
        ("mine.py", lambda text: text + "# edited", {"own"}),
        ("grid.toml", lambda text: text + "epsilon = 0.1", {"plain"}),
        ("grid.toml", lambda text: text + "penalty = 500\n[configurations.new]\npenalty = 3", set()),
    ],
)
def test_a_change_repeats_just_the_runs_that_depend_on_it(tmp_path, name, edit, repeated):
    path = lay_out(tmp_path, TWO)
    before = keys(path)
    (tmp_path / name).write_text(edit((tmp_path / name).read_text()))
    after = keys(path)
    assert {name for name in before if before[name] != after[name]} == repeated


def test_a_plugin_depends_on_the_plugins_that_it_names(tmp_path):
    path = lay_out(tmp_path, TWO.replace('"mine.py"', '["mine.py", "base.py"]'))
    (tmp_path / "mine.py").write_text(PLUGIN.replace('heuristic("zero")', 'heuristic("base")'))
    (tmp_path / "base.py").write_text(PLUGIN.replace('"mine"', '"base"'))
    before = keys(path)
    (tmp_path / "base.py").write_text(PLUGIN.replace('"mine"', '"base"') + "# edited")
    after = keys(path)
    assert before["own"] != after["own"] and before["plain"] == after["plain"]


def test_another_version_repeats_everything(tmp_path, monkeypatch):
    path = lay_out(tmp_path, TWO)
    before = keys(path)
    monkeypatch.setattr("importlib.metadata.version", lambda package: "99")
    assert set(before.values()).isdisjoint(keys(path).values())


def test_twins_run_once_and_an_undone_change_finds_its_results(tmp_path):
    def planned(*keys):
        return [
            _store.PlannedRun(index, key, f"c{index}", "d", "p", 0, "t") for index, key in enumerate(keys)
        ]

    with _store.writing(tmp_path, print) as store:
        store.set_plan(planned("a", "b", "a"), {})
        assert list(store.unfinished()) == [(0, "a"), (1, "b")]
        assert store.add("a", {"status": "solved"}) == 2
        assert store.set_plan(planned("c", "b"), {}) == 1
        assert store.counts() == {}
        store.set_plan(planned("a", "b"), {})
        assert list(store.unfinished()) == [(1, "b")]


@pytest.mark.skipif(not BENCHMARKS.is_dir(), reason="needs the shared benchmarks")
def test_the_shipped_files_state_the_papers_method():
    root = BENCHMARKS / "paper"
    with (root / "index.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["paper_name"]]
    expected = {(root / row["problem_file"], int(row["penalty"])) for row in rows}
    for name, size in [("expansions", 5), ("state-of-the-art", 5), ("elimination", 7)]:
        full, short = (_file.read(SHIPPED / f"{name}{form}.toml", root) for form in ("", "-short"))
        problems = [
            {(file, group.settings["penalty"]) for group in each.groups for file in group.files}
            for each in (full, short)
        ]
        assert problems[1] < problems[0] == expected
        assert (len(full.configurations), len(short.configurations)) == (3 * size, size)
        assert short.settings["plain"] and len(short.groups) == 13


def test_the_fingerprint_covers_every_folder_that_takes_part_in_a_run():
    hashed = {path.resolve() for path in _fingerprint._files("ssplan").values()}
    for module in ("run", "_run.choices", "_system.usage", "plugins.shared.process.child"):
        assert Path(import_module(f"ssplan.{module}").__file__).resolve() in hashed
    assert Path(_fingerprint.__file__).resolve() not in hashed


def test_a_large_problem_is_not_hashed_but_a_change_to_it_shows(tmp_path, monkeypatch):
    monkeypatch.setattr("hashlib.file_digest", None)
    digests = set()
    with (tmp_path / "huge.pddl").open("wb") as file:
        for gigabytes in (2, 3):
            file.truncate(gigabytes << 30)
            digests.add(_fingerprint.file_digest(tmp_path / "huge.pddl"))
    assert len(digests) == 2
