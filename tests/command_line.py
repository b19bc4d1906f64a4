"""Runs the command line as a user does."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
CASES = ROOT / "tests/cases"
DELIVERY = ROOT / "examples/delivery/problem.pddl"
COMMAND = [sys.executable, "-m", "ssplan"]


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not JSON")

        assert self.out, self.err
        return json.loads(self.out, parse_constant=refuse)


def start(*arguments, env=(), **details):
    details = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | details
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)], text=True, env=os.environ | dict(env), **details
    )


def finish(process):
    try:
        out, err = process.communicate(timeout=120)
    finally:
        process.kill()
    return Outcome(process.returncode, out, err)


def spawn(*arguments, **details):
    return finish(start(*arguments, **details))


def case(name):
    return CASES / name / "problem.pddl"


def plugin_file(path, body, kind="heuristic", name="mine", declaration=""):
    """Writes a file that declares the class `Mine`, whose body is given."""
    path.write_text(
        f"import math, sys\nimport ssplan\n\nclass Mine(ssplan.{kind.capitalize()}):\n    {body}\n\n"
        "@ssplan.hookimpl\ndef ssplan_plugins():\n"
        f"    return [ssplan.Plugin({kind!r}, {name!r}, Mine, 'My own.', {declaration})]\n"
    )
    return path
