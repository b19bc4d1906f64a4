"""Other people's files, where ../shared has them."""

import csv
from pathlib import Path

import pytest
from ppddl_reference import explore_ssp, optimal_values

import ssplan
from ssplan.errors import InputError
from ssplan.ground import GroundSSP
from ssplan.plugins.formats.ppddl import read
from ssplan.source import Source

SHARED = Path(__file__).parents[5] / "shared"
BENCHMARKS = SHARED / "benchmarks"
FAULTY = BENCHMARKS / "wild/massle/snake/obstacles-6x6-p2.pddl"
pytestmark = pytest.mark.skipif(not BENCHMARKS.is_dir(), reason="there is no ../shared")


def test_the_cases_get_their_values_and_errors():
    for folder in sorted(SHARED.glob("cases/*/")):
        kind, _, expected = (folder / "expected.txt").read_text().splitlines()[0].partition(": ")
        source = Source(problem=folder / "problem.pddl")
        if folder.name == "negative-cost":
            assert ssplan.solve(source.problem).value == pytest.approx(-100)
        elif kind == "error":
            with pytest.raises(InputError, match=r"domain\.pddl, line \d+"):
                read(source)
        else:
            ssp = GroundSSP(read(source))
            ((start, _),) = ssp.initial_distribution()
            assert optimal_values(explore_ssp(ssp), 500)[start] == pytest.approx(float(expected)), folder.name


def test_a_problem_of_every_domain_with_known_values_grounds():
    with (BENCHMARKS / "values.csv").open() as table:
        usable = [row for row in csv.DictReader(table) if BENCHMARKS / row["problem_file"] != FAULTY]
    rows = {row["id"].rpartition("/")[0]: row for row in reversed(usable)}
    for row in rows.values():
        files = {part: BENCHMARKS / row[f"{part}_file"] for part in ("domain", "problem")}
        task = read(Source(costs=row["costs"], **files))
        assert task.initial_probabilities.sum() == pytest.approx(1), row["id"]


def test_a_placeholder_that_a_generator_left_unfilled_is_an_unknown_object():
    with pytest.raises(InputError, match=r"unknown object 'grid-\{x}-\{y}'"):
        read(Source(problem=FAULTY))
