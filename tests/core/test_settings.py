"""Settings that plugins declare, the converter, and the notes on settings without an effect."""

import math
import pickle
from pathlib import Path
from typing import Literal

import attrs
import numpy as np
import pytest
from command_line import DELIVERY, spawn

import ssplan
from ssplan.options import convert, positive
from ssplan.settings import Selection, Settings

# A wrapper that multiplies the costs by the sum of --toll's values.
TOLLS = """
import ssplan

class Tolls(ssplan.Wrapper):
    def __init__(self, context, options):
        super().__init__(context, options)
        self.factor = sum(context.settings.toll.values()) * (2 if context.settings.twice else 1)

    def expand(self, state, transitions):
        for action, cost, outcomes in self.parent.transitions(state):
            transitions.add_action(action, cost * self.factor)
            for outcome in outcomes:
                transitions.add_outcome(*outcome)
        return 0

@ssplan.hookimpl
def ssplan_settings():
    return [
        ssplan.Setting("toll", dict[str, float], "What the roads take.", plugins="wrapper.tolls"),
        ssplan.Setting("twice", bool, "Pay both ways.", False, plugins="wrapper.tolls"),
    ]

@ssplan.hookimpl
def ssplan_plugins():
    return [ssplan.Plugin("wrapper", "tolls", Tolls)]
"""
SURE_COST = 29.5
WALK = ssplan.Matrices(np.array([[[0.5, 0.5], [0, 1]]]), costs=np.array([1.0, 0.0]), initial=0)


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [
        ("Yes", bool, True),
        (False, bool, False),
        (" 7", int, 7),
        (np.int64(7), int, 7),
        (3, float, 3.0),
        ("inf", float, math.inf),
        ("a/b", Path, Path("a/b")),
        ("UNIT", Literal["auto", "unit"], "unit"),
        ("2", tuple[int, ...], (2,)),
        (["a=1", "b = 2,c=3"], dict[str, float], {"a": 1, "b": 2, "c": 3}),
        ({"a": "1"}, dict[str, float], {"a": 1}),
        ("a+b:x=1e+3", Selection.several, (Selection("a"), Selection("b", {"x": "1e+3"}))),
    ],
)
def test_values_convert_from_text_and_to_themselves(value, kind, expected):
    converted = convert(value, kind)
    assert (converted, type(converted)) == (expected, type(expected))
    assert convert(converted, kind) == expected


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        (1, bool),
        (True, int),
        (2.5, int),
        (True, float),
        ("nan", float),
        (10**400, float),
        (3, str),
        ("a\0", Path),
        ("unti", Literal["unit"]),
        ("a", dict[str, float]),
        (["a=1", "a=2"], dict[str, float]),
        ("inf", positive),
        (0, positive),
    ],
)
def test_what_does_not_convert(value, kind):
    with pytest.raises(ValueError, match="expected"):
        convert(value, kind)


def test_a_plugins_setting_behaves_like_a_field():
    settings = Settings(penalty="3", seed=2)
    assert (settings.penalty, settings.discount, settings.expansion.name) == (3, None, "tied")
    changed = attrs.evolve(settings, costs="UNIT")
    assert (changed.penalty, changed.costs, changed.seed, settings.costs) == (3, "unit", 2, "auto")
    assert Settings.of(changed.to_plain()) == pickle.loads(pickle.dumps(changed)) == changed != settings
    with pytest.raises(ssplan.UsageError, match="penalty cannot be -1"):
        attrs.evolve(settings, penalty=-1)
    with pytest.raises(ssplan.UsageError, match="Did you mean 'penalty'"):
        Settings(penalti=3)
    with pytest.raises(AttributeError):
        settings.penalty = 4


def test_given_tells_a_stated_default_from_a_missing_one():
    assert Settings().given == frozenset()
    assert attrs.evolve(Settings(penalty=500), seed=1).given == {"penalty", "seed"}
    assert Settings(penalty=500) == Settings()


def test_no_plugin_is_imported_for_its_settings():
    imports = spawn("solve", DELIVERY, "--solver", "vi", env={"PYTHONVERBOSE": "1"}).err
    assert "import 'ssplan.plugins.solvers.vi'" in imports
    assert "import 'ssplan.plugins.solvers.cg_ilao'" not in imports
    assert "import 'ssplan.plugins.transforms.discount'" not in imports


def test_a_declared_setting_is_an_option_a_key_and_a_keyword(cli, tmp_path):
    (tmp_path / "tolls.py").write_text(TOLLS)
    solve = ["solve", DELIVERY, "--dead-ends", "avoid"]
    options = ["--toll", "a=1", "--toll=b=2", "--twice", "--plugin", "tolls.py"]
    result = cli(*solve, *options, "--json").json
    assert (result["value"], result["config"]["toll"]) == (pytest.approx(6 * SURE_COST), {"a": 1, "b": 2})
    assert cli("rerun", 1, "--json").json["value"] == pytest.approx(6 * SURE_COST)
    assert cli(*solve, "--plugin", "tolls.py", "--json").json["value"] == pytest.approx(SURE_COST)
    assert "What the roads take." in cli("solve", "--help", "--plugin", "tolls.py").out
    assert cli(*solve, "--toll", "a=1").code == cli(*solve, "--plugin=tolls.py", "--toll", "a").code == 36

    (tmp_path / "run.toml").write_text(cli(*solve, *options, "--print-config").out)
    assert cli("solve", "--config", "run.toml", "--json").json["value"] == pytest.approx(6 * SURE_COST)
    assert ssplan.solve(config="run.toml", twice=False).value == pytest.approx(3 * SURE_COST)
    assert ssplan.solve(WALK, plugin="tolls.py", toll={"a": 5}, wrappers="tolls").value == pytest.approx(10)


def test_a_declared_setting_varies_in_an_experiment(cli, tmp_path):
    pytest.importorskip("distributed")
    (tmp_path / "tolls.py").write_text(TOLLS)
    grid = f"problems = ['{DELIVERY}']\nplugin = 'tolls.py'\ndead_ends = 'avoid'\ntoll = {{a = [1, 3]}}"
    (tmp_path / "grid.toml").write_text(grid)
    assert spawn("experiment", "grid.toml", "--out", "out", "--jobs", 1).code == 0
    from ssplan.plugins.commands.report._results import load

    rows = load(tmp_path / "out").rows
    assert {row["toll"]: round(row["value"] / SURE_COST) for row in rows} == {"a=1.0": 1, "a=3.0": 3}
    assert rows[0]["_objective"] != rows[1]["_objective"]


def test_a_setting_cannot_be_declared_twice():
    with pytest.raises(ssplan.UsageError, match="'penalty' is declared twice"):
        ssplan.solve(WALK, plugins=[ssplan.Setting("penalty", float)])


def idle_notes(model, **settings):
    return [note for note in ssplan.solve(model, **settings).notes if "has no effect" in note]


@pytest.mark.parametrize(
    ("model", "settings", "idle", "cause"),
    [
        (DELIVERY, {"penalty": 3, "dead_ends": "max-prob"}, "--penalty", "max-prob"),
        (DELIVERY, {"penalty": 3, "discount": 0.9}, "--penalty", "--discount"),
        (DELIVERY, {"expansion": "all", "solver": "vi"}, "--expansion", "'vi'"),
        (DELIVERY, {"gap": 0.1, "plain": True}, "--gap", "--plain"),
        (DELIVERY, {"heuristic": "hmax", "admissible": True}, "admissible", "function"),
        (WALK, {"gap": 0.1, "heuristic": lambda _: 0}, "--gap", "admissible"),
        (WALK, {"epsilon": 0.1, "solver": "lp"}, "--epsilon", "'lp'"),
        (WALK, {"costs": "unit"}, "--costs", "matrix"),
        (WALK, {"reductions": "relevance"}, "--reductions", "ground task"),
    ],
)
def test_a_setting_without_effect_gets_a_note(model, settings, idle, cause):
    (note,) = idle_notes(model, **settings)
    assert note.startswith(idle)
    assert cause in note


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        (DELIVERY, {"penalty": 700, "expansion": "all", "costs": "unit", "gap": 0.1}),
        (DELIVERY, {"plain": True, "solver": "vi", "dead_ends": "avoid"}),
        (WALK, {"discount": 0.9}),
    ],
)
def test_resolved_settings_get_no_note(model, settings):
    config = ssplan.solve(model, **settings).config | {"problem": None}
    assert idle_notes(model, **settings) == idle_notes(model, **config) == []


def test_a_plugin_says_what_it_ignores_and_may_read_what_it_likes():
    class Own(ssplan.Transform):
        def objective(self):
            return ssplan.Objective(name="penalty", give_up_cost=self.run.settings.penalty)

    plugin = ssplan.Plugin("transform", "own", Own, ignores="seed")
    assert idle_notes(WALK, dead_ends=plugin, penalty=7, seed=1) == [
        "--seed has no effect with the transform 'own'."
    ]


def test_attrs_sees_the_settings_that_plugins_have_taken_over():
    settings = Settings(penalty=7, discount=0.5)
    fields = attrs.asdict(settings, recurse=False)
    assert (fields["penalty"], fields["discount"], fields["costs"]) == (7, 0.5, "auto")
    assert Settings(**fields) == settings
    assert attrs.fields_dict(Settings)["penalty"].default == 500
    assert attrs.evolve(Settings(), seed=1).given == {"seed"}
