"""Draws a small policy in Graphviz's DOT language."""

import textwrap
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ssplan.errors import InputError, UsageError
from ssplan.policy._table import Table
from ssplan.ssp import SSP

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "", "&": "&amp;", "\0": ""})
# dot refuses a quoted string of over 16,384 bytes, and an edge of over 65,535 points beside a huge box.
_PIECE = 2_000
_LINE = 200
_MOST_LINES = 1_000

_Outcomes = list[tuple[int, float]]
_Moves = dict[int, tuple[int, _Outcomes]]


def to_dot(policy: Table, max_states: int) -> str:
    """A box for each state, with the policy's action, and an arrow for each outcome. All goals are one.

    The states are the user's. If those are too many, a box stands for all that differ in what cannot matter.
    """

    def user_move(state: int) -> tuple[int, _Outcomes]:
        action, *_ = policy._user_rule(state)[1]
        return action, [] if action < 0 else user.outcomes(state, action)

    def move(state: int) -> tuple[int, _Outcomes]:
        step = policy.step(state)
        return (-1, []) if step is None else (step.action, step.outcomes)

    captions: list[str] = []
    moves = _explore(policy.ssp, move, max_states)
    if moves is None:
        raise UsageError(
            f"the policy has more than {max_states:,} states; "
            "raise max_states (--max-states) to draw it anyway"
        )
    if policy._hides_atoms:
        user = policy._user_atoms().ssp
        with suppress(InputError):  # an action has too many outcomes
            if (own := _explore(user, user_move, max_states)) is not None:
                return _drawing(user, own, user.state_label, captions)
        captions = ["Atoms that cannot matter in a state are left out."]
    return _drawing(policy.ssp, moves, policy._label, captions)


def _explore(ssp: SSP, move: Callable[[int], tuple[int, _Outcomes]], most: int) -> _Moves | None:
    """The action and outcomes in each non-goal state that is reached; None if those are too many."""
    moves: _Moves = {}
    queue = [int(state) for state, chance in zip(*ssp.initial_arrays(), strict=True) if chance > 0]
    for state in queue:
        if state not in moves and not ssp.is_goal(state):
            if len(moves) >= most:
                return None
            moves[state] = move(state)
            queue += (successor for successor, _ in moves[state][1])
    return moves


def _drawing(ssp: SSP, moves: _Moves, label_of: Callable[[int], Any], captions: list[str]) -> str:
    parts = {state: sorted(label_of(state)) if ssp.task else [str(label_of(state))] for state in moves}
    shared = set.intersection(*map(set, parts.values())) if len(parts) > 1 and ssp.task else set()
    lines = ["digraph policy {", "  node [shape=box, style=rounded];", "  start [shape=point];"]
    if captions := captions + ["Throughout: " + " ".join(sorted(shared))] * bool(shared):
        lines.append(f"  label={_quoted(captions)};")
    edges = _edges(ssp, "start", [each for each in zip(*ssp.initial_arrays(), strict=True) if each[1] > 0])
    for state, (action, outcomes) in moves.items():
        name = "give up" if action < 0 else ssp.action_label(action)
        label = _quoted([*(part for part in parts[state] if part not in shared), f"→ {name}"])
        lines.append(f"  s{state} [label={label}{', color=firebrick' if action < 0 else ''}];")
        edges += _edges(ssp, f"s{state}", outcomes)
    if any("-> goal" in edge for edge in edges):
        lines.append("  goal [shape=doublecircle, color=forestgreen];")
    return "\n".join([*lines, *edges, "}\n"])


def _edges(ssp: SSP, source: str, outcomes: _Outcomes) -> list[str]:
    chances: dict[str, float] = {}
    for successor, probability in outcomes:
        target = "goal" if ssp.is_goal(successor) else f"s{successor}"
        chances[target] = chances.get(target, 0) + probability
    return [
        f"  {source} -> {target}" + (f' [label="{chance:.4g}"];' if len(chances) > 1 else ";")
        for target, chance in chances.items()
    ]


def _quoted(texts: list[str]) -> str:
    """The texts, each on lines of its own, as a label. A huge one loses its middle."""
    lines = [
        line
        for text in "\n".join(texts).split("\n")
        for line in (textwrap.wrap(text, _LINE, break_on_hyphens=False) if len(text) > _LINE else [text])
    ]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 2 : -1] = [f"... and {len(lines) - _MOST_LINES + 1:,} more lines"]
    label = "\n".join(lines)
    return " + ".join(
        f'"{label[at : at + _PIECE].translate(_ESCAPES)}"' for at in range(0, len(label), _PIECE)
    )
