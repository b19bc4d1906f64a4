"""Runs the examples' notebooks, whose stored output must be what they print."""

import json

import pytest
from command_line import ROOT


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*/*.ipynb")), ids=lambda path: path.name)
def test_a_notebook(path, capsys, monkeypatch, tmp_path):
    pytest.importorskip("matplotlib").use("agg")
    monkeypatch.chdir(tmp_path)
    names = {}
    for cell in json.loads(path.read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
            assert capsys.readouterr().out == "".join("".join(out.get("text", "")) for out in cell["outputs"])
