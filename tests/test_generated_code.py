"""Guards against a trap in Cython's output that silently gives wrong numbers."""

import re
from pathlib import Path

import pytest

GENERATED = sorted((Path(__file__).parents[1] / "build" / "cython").rglob("*.cpp"))


def dangling_references(code):
    """`array[i] = 1 if c else 0` points a stand-in for a reference at a temporary that is soon gone."""
    found = []
    for function in code.split("\nstatic "):
        for name in re.findall(r"__Pyx_FakeReference<[^>]*> +(__pyx_t_\d+);", function):
            assigned = re.findall(rf"\b{name} = (.*?);", function)
            found += [value for value in assigned if not re.fullmatch(r"\(?__pyx_[\w.>\[\]-]+\)?", value)]
    return found


def test_the_guard_sees_the_trap():
    code = "__Pyx_FakeReference<double> __pyx_t_1; __pyx_t_1 = 1.0; __pyx_t_1 = __pyx_t_2;"
    assert dangling_references(code) == ["1.0"]


@pytest.mark.skipif(not GENERATED, reason="the extensions were not built in this folder")
def test_no_reference_dangles():
    assert {path.name: found for path in GENERATED if (found := dangling_references(path.read_text()))} == {}
