import re

import pytest
from experiments import BENCHMARKS, finish, start

from ssplan.plugins.commands.generate import _tireworld
from ssplan.run import Run
from ssplan.settings import Settings
from ssplan.source import Source


# The values are those of the competition's and the paper's files, by policy iteration on all states.
@pytest.mark.parametrize(
    ("size", "head_start", "value"),
    [(1, 0, 6.25), (2, 0, 11.859375), (3, 0, 19.2177734), (3, 1, 17.03125), (3, 5, 11.03125), (3, 6, 11)],
)
def test_values(size, head_start, value):
    source = Source(domain=_tireworld.DOMAIN, problem=_tireworld.problem(size, head_start))
    assert Run(Settings(gap=1e-8)).execute(source).value == pytest.approx(value, rel=1e-7)


@pytest.mark.skipif(not BENCHMARKS.is_dir(), reason="needs the shared benchmarks")
def test_the_maps_are_the_papers():
    def facts(text):
        return set(re.findall(r"\((?:road|spare-in|vehicle-at) [^)]*\)", text))

    files = {f"p{size:02}": (size, 0) for size in range(1, 11)}
    files |= {f"tire6-start{start}": (6, 12 - start) for start in range(13)}
    for name, parameters in files.items():
        published = (BENCHMARKS / f"paper/triangle-tireworld/{name}.pddl").read_text()
        assert facts(_tireworld.problem(*parameters)) == facts(published), name


def test_the_command(tmp_path):
    generate = ("generate", "tireworld", "--size", 1)
    finish(start(tmp_path, *generate, "--out", "tire.pddl", "--no-history"))
    assert (tmp_path / "tire.pddl").read_text() == finish(start(tmp_path, *generate))
    assert Run(Settings(problem=tmp_path / "tire.pddl")).execute().value == pytest.approx(6.25)
    assert "at most 2" in finish(start(tmp_path, *generate, "--head-start", 3), 36)
