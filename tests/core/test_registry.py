from importlib import metadata

import pytest
from command_line import DELIVERY, plugin_file

from ssplan._system import distributions as _distributions

ZERO = "def estimate(self, state): return 0"


@pytest.fixture
def install(tmp_path, monkeypatch):
    def add(package, entry, body=ZERO, name="mine"):
        module = f"{package}_{tmp_path.name}"
        plugin_file(tmp_path / f"{module}.py", body, name=name)
        info = tmp_path / f"{package}-2.5.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 2.5\n")
        (info / "entry_points.txt").write_text(
            f"[a]\nx = y\n\n[ssplan]\n# a = b\n{entry}={module}\n[z]\nx = y\n"
        )
        monkeypatch.syspath_prepend(tmp_path)
        _distributions.entry_points.cache_clear()

    yield add
    _distributions.entry_points.cache_clear()


def test_the_quick_scan_finds_what_importlib_does(install):
    install("alpha", "heuristic.mine")
    expected = {(e.name, e.value, e.dist.name, e.dist.version) for e in metadata.entry_points(group="ssplan")}
    assert set(_distributions.entry_points()) == set(_distributions._from_importlib()) == expected


@pytest.mark.parametrize("entry", ["heuristic.mine", "anything"])
def test_a_package_is_listed_used_and_logged(cli, install, entry):
    install("alpha", entry)
    assert "My own. [from alpha]" in cli("solve", "--help").out
    assert cli("solve", DELIVERY, "--heuristic", "mine").code == 0
    assert cli("history", 1, "--json").json["versions"]["alpha"] == "2.5"


@pytest.mark.parametrize("body", ["import absent", "sys.exit(3)", "def ("])
def test_a_broken_plugin_costs_a_warning(cli, install, body):
    install("alpha", "anything", body)
    outcome = cli("solve", DELIVERY, "--json")
    assert (outcome.code, outcome.json["status"]) == (0, "solved")
    assert "of the package 'alpha' failed to load" in outcome.err


def test_a_clash_is_an_error_only_when_the_name_is_used(cli, install):
    install("alpha", "heuristic.mine")
    install("beta", "anything")
    assert cli("solve", DELIVERY).code == cli("plugins").code == 0
    outcome = cli("solve", DELIVERY, "--heuristic", "mine")
    assert outcome.code == 36
    assert "'alpha'" in outcome.err
    assert "'beta'" in outcome.err


@pytest.mark.parametrize(
    ("kind", "body", "message"),
    [
        ("heuristic", "def estimate(self, state): return 1 / 0", "ZeroDivisionError"),
        ("heuristic", "def estimate(self, state): return math.nan", "nan"),
        ("heuristic", "def estimate(self, state): return -1", "-1"),
        ("heuristic", "def estimate_batch(self, states): return []", "ValueError"),
        ("heuristic", "def __init__(self, *_): raise OSError('no model')", "no model"),
        ("heuristic", "def __init__(self, *_): pass", "__init__"),
        ("heuristic", "def estimate(self, state): return 0\n    def counters(self): return 1 / 0", "Zero"),
        ("expansion", "def expand(self, state): return 1 / 0", "ZeroDivisionError"),
        ("expansion", "def __init__(self, *_): pass", "__init__"),
        ("solver", "def solve(self, epsilon): return 1 / 0", "ZeroDivisionError"),
        ("solver", "def solve(self, epsilon): return True", ""),
        ("solver", "def __init__(self, *_): pass", "__init__"),
    ],
)
def test_a_fault_is_reported_with_the_plugins_name(cli, tmp_path, kind, body, message):
    plugin_file(tmp_path / "idea.py", body, kind)
    outcome = cli("solve", DELIVERY, "--plugin", "idea.py", f"--{kind}", "mine")
    assert outcome.code == 32
    assert f"the {kind} 'mine'" in outcome.err
    assert message in outcome.err


def test_a_heuristic_can_take_batches_as_arrays(cli, tmp_path):
    body = "def estimate_batch(self, states): return 0.0 * self.ssp.state_facts(states).sum(axis=1)"
    plugin_file(tmp_path / "idea.py", body, declaration="admissible_for=('penalty',)")
    (tmp_path / "run.toml").write_text('plugin = "idea.py"\nheuristic = "mine"')
    result = cli("solve", DELIVERY, "--config", "run.toml", "--json").json
    assert result["lower_bound"] == pytest.approx(15.98, rel=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("@ssplan.hookimpl", ""), "must be marked with @ssplan.hookimpl"),
        (("'My own.',", "options=dict"), "attrs"),
        (("def ssplan_plugins():", "def ssplan_plugins(surprise):"), "surprise"),
        (("return [", "return [1, "), "Plugin objects"),
    ],
)
def test_a_faulty_declaration_spoils_no_listing(cli, install, tmp_path, change, message):
    install("alpha", "anything")
    module = next(tmp_path.glob("alpha_*.py"))
    module.write_text(module.read_text().replace(*change))
    outcome = cli("plugins", "--json")
    assert "mine" not in [item["name"] for item in outcome.json]
    assert message in outcome.err


def test_events_reach_a_plugin_and_its_fault_is_named(cli, tmp_path):
    hook = (
        "import ssplan\n@ssplan.hookimpl\ndef ssplan_run_finished(result):\n    raise OSError(result.status)"
    )
    (tmp_path / "idea.py").write_text(hook)
    outcome = cli("solve", DELIVERY, "--plugin", "idea.py")
    assert outcome.code == 32
    assert "idea.py' failed: OSError: solved" in outcome.err


@pytest.mark.parametrize(
    ("hook", "message"),
    [
        ("ssplan_run_finised(result)", "Did you mean 'ssplan_run_finished'?"),
        ("ssplan_plugin()", "Did you mean 'ssplan_plugins'?"),
        ("finished()", "no hook 'finished'"),
    ],
)
def test_a_misspelt_hook_is_an_error(cli, tmp_path, hook, message):
    (tmp_path / "idea.py").write_text(f"import ssplan\n@ssplan.hookimpl\ndef {hook}: pass")
    outcome = cli("solve", DELIVERY, "--plugin", "idea.py")
    assert outcome.code == 32
    assert message in outcome.err


def test_an_unmarked_hook_costs_a_warning_and_an_optional_one_nothing(cli, tmp_path):
    text = "import ssplan\ndef ssplan_progress(progress): pass\n"
    (tmp_path / "idea.py").write_text(text + "@ssplan.hookimpl(optionalhook=True)\ndef ssplan_later(): pass")
    outcome = cli("solve", DELIVERY, "--plugin", "idea.py")
    assert outcome.code == 0
    assert outcome.err.startswith("warning: ssplan_progress must be marked")
