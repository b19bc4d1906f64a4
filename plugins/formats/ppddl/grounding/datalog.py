"""Computes the model of a positive logic program whose constants are numbers.

clingo cannot be interrupted while it grounds. So only a program that is known to be small runs in this
process; any other runs in a child, which is watched and can be killed.
"""

import sys
from collections import defaultdict

import numpy as np

from ssplan.errors import InputError, SsplanError
from ssplan.monitor import Monitor
from ssplan.plugins.formats.ppddl._limits import Limits
from ssplan.task import Ints

PROJECTION = "_of_"
"""In the name of a relation that only repeats some columns of another. `max_atoms` ignores its rows."""

_SMALL_WORK = 200_000
_BYTES_PER_ATOM = 80
_OUT_OF_MEMORY = 33  # clingo's own exit code
_CHILD = f"""
import os, sys
sys.path[:] = sys.argv[1:]
import clingo
class Grounder(clingo.Application):
    def main(self, control, files):
        try:
            control.add(sys.stdin.read())
            control.ground([("base", [])])
        except MemoryError:
            os._exit({_OUT_OF_MEMORY})
sys.exit(clingo.clingo_main(Grounder(), ["--text", "--warn=none", "--fast-exit"]))
"""


def derive(
    program: str, arities: dict[str, int], work: int, limits: Limits, monitor: Monitor
) -> dict[str, Ints]:
    """The sorted rows of each relation in `arities`. `work` bounds the number of ground rules."""
    if work <= min(_SMALL_WORK, limits.max_atoms):
        found = _derive_here(program, arities, monitor)
    else:
        found = _derive_in_child(program, limits, monitor)
    relations = {}
    for name, arity in arities.items():
        monitor.poll()
        rows = found.pop(name, [])
        if arity == 0 or not rows:
            relations[name] = np.zeros((len(rows), arity), np.int32)
        else:
            table = np.fromstring(",".join(rows), np.int32, sep=",").reshape(-1, arity)
            relations[name] = table[np.lexsort(table.T[::-1])]
    return relations


def _derive_here(program: str, arities: dict[str, int], monitor: Monitor) -> dict[str, list[str]]:
    import clingo

    control = clingo.Control(["--warn=none"])
    control.add(program)
    control.ground([("base", [])])
    found: dict[str, list[str]] = {}
    for name, arity in arities.items():
        rows = found[name] = []
        for atom in control.symbolic_atoms.by_signature(name, arity):
            monitor.poll()
            rows.append(str(atom.symbol)[len(name) + 1 : -1])
    return found


def _derive_in_child(program: str, limits: Limits, monitor: Monitor) -> dict[str, list[str]]:
    from ssplan.plugins.shared.process.child import run_child

    blocks = []
    # clingo repeats the facts that it was given, which the size of the file has limited already.
    atoms, size = -program.count("\n"), -len(program)

    def consume(block: bytes) -> None:
        nonlocal atoms, size
        blocks.append(block)
        atoms += block.count(b"\n") - block.count(PROJECTION.encode())
        size += len(block)
        if max(atoms, size // _BYTES_PER_ATOM) > limits.max_atoms:
            raise InputError(limits.refusal("max_atoms", "the task has", "reachable atoms and bindings"))

    command = [sys.executable, "-I", "-S", "-c", _CHILD, *sys.path]
    code = run_child(command, consume, monitor, given=program.encode())
    if code == _OUT_OF_MEMORY:
        raise MemoryError
    if code:
        raise SsplanError(f"clingo failed with exit code {code} while it grounded the task.")

    found: dict[str, list[str]] = defaultdict(list)
    unfinished = ""
    for block in blocks:
        monitor.poll()
        *lines, unfinished = (unfinished + block.decode()).split("\n")
        for line in lines:
            name, _, arguments = line[:-1].partition("(")
            found[name].append(arguments[:-1])
    return found
