"""Inputs on which release 0.1.0 was wrong. README.md describes their form."""

import runpy
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def folders_with(name):
    return [pytest.param(path.parent, id=path.parent.name) for path in sorted(HERE.glob(f"*/{name}"))]


@pytest.mark.parametrize("folder", folders_with("expected.txt"))
def test_a_task(cli, folder):
    lines = (folder / "expected.txt").read_text().splitlines()
    expected = dict(line.split(": ", 1) for line in lines if not line.startswith("#"))
    result = cli("solve", folder / "task.pddl", *expected.pop("options", "").split(), "--json").json
    if "optimum" in expected:
        optimum = float(expected.pop("optimum"))
        assert result["status"] in ("solved", "time-limit")
        assert result["lower_bound"] <= optimum * (1 + 1e-9)
        assert result["upper_bound"] is None or result["upper_bound"] >= optimum * (1 - 1e-9)
    else:
        assert result["status"] == "solved"
    if "note" in expected:
        assert expected.pop("note") in " ".join(result["notes"])
    for key, figure in expected.items():
        assert result[key] == pytest.approx(float(figure), rel=1e-4)


@pytest.mark.parametrize("folder", folders_with("check.py"))
def test_a_script(folder):
    """Each script makes its own assertions."""
    runpy.run_path(str(folder / "check.py"))
