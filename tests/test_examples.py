"""Installs the example packages as their users would, and runs them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from command_line import DELIVERY, ROOT, spawn

import ssplan

INSTALLED = Path(ssplan.__file__).parent


def install(name, folder, declarations=()):
    """Returns the environment in which the package is installed."""
    shutil.copytree(ROOT / "examples" / name, folder / "source", ignore=shutil.ignore_patterns("build"))
    for path, text in dict(declarations).items():
        (folder / "source" / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / "source" / path).write_text(text)
    options = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--target", folder / "site"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, folder / "source"], check=True)
    return {"PYTHONPATH": str(folder / "site")}


def pass_own_tests(folder, env):
    tests = shutil.copy(next((folder / "source").glob("test_*.py")), folder)
    subprocess.run(
        [sys.executable, "-m", "pytest", "-q", tests], env=os.environ | env, cwd=folder, check=True
    )


def test_the_installation_has_every_file_of_every_folder():
    """A Cython plugin needs the .pxd files of subfolders too, and a type checker each extension's stub."""
    missing = []
    for source, target in ((ROOT / "core", INSTALLED), (ROOT / "plugins", INSTALLED / "plugins")):
        for path in source.rglob("*.*"):
            place = target / path.relative_to(source)
            needed = [place.with_suffix(".pyi") if path.suffix == ".pyx" else place]
            if path.suffix in (".py", ".pyx", ".pxd"):
                needed.append(place.with_name("__init__.py"))
            missing += [item for item in needed if path.suffix != ".pyc" and not item.exists()]
    assert missing == []


def test_the_python_package(tmp_path):
    env = install("python-plugin", tmp_path)
    listed = spawn("plugins", "--json", env=env).json
    assert len({item["kind"] for item in listed if item["package"] == "ssplan-tutorial"}) == 9
    options = ["--heuristic", "lookahead:of=lmcut", "--solver", "sweeps", "--dead-ends", "halved"]
    assert spawn("solve", DELIVERY, *options, "--json", env=env).json["value"] == pytest.approx(12.99)
    options = ["--wrappers", "toll:amount=2", "--check", "policy-only", "--dead-ends", "avoid"]
    tolled = spawn("solve", DELIVERY, *options, "--policy", tmp_path / "policy.json", "--json", env=env).json
    assert (tolled["lower_bound"], tolled["config"]["reductions"]) == (None, "cheapest-twin")
    assert tolled["value"] > 29.5 + 2 and tolled["initial_heuristic"] > 0
    evaluating = ["evaluate", DELIVERY, "--policy", tmp_path / "policy.json", "--json"]
    assert spawn(*evaluating, *options[:2], env=env).json["value"] == pytest.approx(tolled["value"])
    assert spawn(*evaluating, env=env).json["value"] == pytest.approx(29.5)
    (tmp_path / "two.chain").write_text("[0.5, 0.25]")
    (tmp_path / "run.toml").write_text('problem = "two.chain"\nexpansion = "best-two"')
    assert spawn("solve", "--config", tmp_path / "run.toml", "--json", env=env).json[
        "value"
    ] == pytest.approx(6)
    assert int(spawn("count", env=env).out) == sum(item["kind"] == "heuristic" for item in listed)
    pass_own_tests(tmp_path, env)


def test_the_cython_package(tmp_path):
    env = install("cython-plugin", tmp_path)
    result = spawn("solve", DELIVERY, "--heuristic", "unmet-goals", "--json", env=env).json
    assert (result["value"], result["initial_heuristic"]) == pytest.approx((15.98, 1))
    pass_own_tests(tmp_path, env)


def test_a_plugin_built_for_another_binary_interface_asks_for_a_rebuild(tmp_path):
    older = {
        path.relative_to(INSTALLED.parent): re.sub(
            r"BinaryInterface\d+", "BinaryInterface0", path.read_text()
        )
        for path in INSTALLED.rglob("*.pxd")
    }
    env = install("cython-plugin", tmp_path, older | {path.with_name("__init__.py"): "" for path in older})
    outcome = spawn("solve", DELIVERY, "--heuristic", "unmet-goals", env=env)
    assert outcome.code == 32
    assert re.search(r"'ssplan-unmet-goals'.*binary interface 0.*rebuild it", outcome.err)
