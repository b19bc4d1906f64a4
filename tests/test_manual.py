"""Runs the manual's samples, and follows its links."""

import re
import shlex
import shutil

import pytest
from command_line import ROOT

PAGES = [
    ROOT / "README.md",
    *sorted((ROOT / "docs").rglob("*.md")),
    *sorted(ROOT.glob("examples/*/README.md")),
]
BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\n)?^```(\w+)\n(.*?)^```", re.M | re.S)


def name_of(page):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


def assert_shown(expected, output):
    lines = iter(line.split() for line in output.splitlines())
    for line in expected:
        assert line == "..." or line.split() in lines, f"{line!r} is missing from:\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_samples(page, cli, capsys, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("*-plugin"))
    names = {}
    for file, language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if file:
            (tmp_path / file).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(compile(text, page, "exec"), names)
            assert_shown(re.findall(r"^# (.*)", text, re.M), capsys.readouterr().out)
        elif language == "console":
            for command, *expected in map(str.splitlines, re.split(r"^\$ ssplan ", text, flags=re.M)[1:]):
                outcome = cli(*shlex.split(command))
                assert outcome.code == 0, outcome.err
                assert_shown(expected, outcome.out)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
