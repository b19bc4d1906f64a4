"""Plugins change the search space only through its methods and inline functions."""

import re

from command_line import ROOT

WRITE = re.compile(
    r"\b_?space\.(?:(?:values|estimates|flags|nodes|choices)\[[^=\n]*\](?:\.\w+)?|lazy|tie_\w+|q_values|pause_at)"
    r" [-+|&]?= "
)


def test_the_pattern_sees_a_write():
    assert WRITE.search("self.space.nodes[state].policy = 1") and WRITE.search("space.q_values += 1")
    assert not WRITE.search("value = space.values[state] == 0")


def test_no_plugin_writes_the_arrays_or_sets_a_mode():
    sources = [path for path in (ROOT / "plugins").rglob("*") if path.suffix in (".py", ".pyx", ".pxd")]
    assert [f"{path.name}: {found}" for path in sources for found in WRITE.findall(path.read_text())] == []
