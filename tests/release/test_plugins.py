"""Plugins that were written for release 0.1.0, and are kept here as they were."""

import subprocess
import sys
from pathlib import Path

import pytest
from command_line import DELIVERY

import ssplan

PLUGINS = Path(__file__).with_name("plugins")
TUTORIAL = ["--plugin", PLUGINS / "ssplan_tutorial.py"]


@pytest.mark.parametrize("name", ["every_declaration", "unmet_goals"])
def test_a_cython_source_translates(name, tmp_path):
    installed = Path(ssplan.__file__).parent.parent
    command = [sys.executable, "-m", "cython", "--cplus", "-3", "-I", installed, "-o", tmp_path / "out.cpp"]
    outcome = subprocess.run([*command, PLUGINS / f"{name}.pyx"], capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stderr


@pytest.mark.parametrize("plain", [[], ["--plain"]])
def test_the_heuristic_the_solver_and_the_transform(cli, plain):
    options = ["--heuristic", "lookahead:of=lmcut", "--solver", "sweeps", "--dead-ends", "halved", *plain]
    result = cli("solve", DELIVERY, *TUTORIAL, *options, "--json").json
    assert (result["value"], result["lower_bound"]) == pytest.approx((12.99, 12.99), rel=1e-4)


def test_the_format_the_expansion_and_the_command(cli, tmp_path):
    (tmp_path / "two.chain").write_text("[0.5, 0.25]")
    result = cli("solve", *TUTORIAL, "two.chain", "--expansion", "best-two", "--json").json
    assert result["value"] == pytest.approx(6)
    assert int(cli(*TUTORIAL, "count").out) == len(cli("plugins", "heuristic", *TUTORIAL, "--json").json)
