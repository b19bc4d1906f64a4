"""A policy as a table: records, CSV and HTML."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any

from ssplan._html import table
from ssplan.monitor import Monitor
from ssplan.policy._labels import GIVE_UP, state_text

if TYPE_CHECKING:
    from ssplan.policy import Policy

_ROWS_SHOWN = 10
_FORMULA_STARTS = ("=", "+", "-", "@")


def records(policy: "Policy") -> Iterator[dict[str, Any]]:
    """One for each action of each stored state, and under a countdown for whatever may be left."""
    ssp, columns = policy._ssp, _columns(policy)
    label = ssp.state_label if ssp is not policy.ssp else policy._label
    for left, rows in policy._layers():
        for row in rows:
            value, goal_probability = policy._figures(row, left)
            for action, chance in (policy._draws.get(row) or {int(policy._actions[row]): 1.0}).items():
                record = {
                    "state": label(int(policy._states[row])),
                    "steps_left": left,
                    "action": policy._name(action),
                    "chance": chance,
                    "value": value,
                    "goal_probability": goal_probability,
                }
                yield {name: record[name] for name in columns}


def csv_lines(policy: "Policy", monitor: Monitor) -> Iterator[str]:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_columns(policy))
    for record in records(policy):
        monitor.poll()
        writer.writerow(map(_inert, _cells(policy, record)))
        yield text.getvalue()
        text.seek(0)
        text.truncate()
    yield text.getvalue()


def html(policy: "Policy") -> str:
    rows = [_cells(policy, record) for record in islice(records(policy), _ROWS_SHOWN + 1)]
    if len(rows) > _ROWS_SHOWN:
        rows[-1] = ["…"] * len(rows[-1])
    return table(repr(policy)[1:-1], rows, _columns(policy))


def _columns(policy: "Policy") -> list[str]:
    steps, chance = ["steps_left"] * (policy.countdown is not None), ["chance"] * bool(policy._draws)
    return ["state", *steps, "action", *chance, "value", "goal_probability"]


def _cells(policy: "Policy", record: dict[str, Any]) -> list[Any]:
    action = GIVE_UP if record["action"] is None else str(record["action"])
    return list((record | {"state": state_text(policy._ssp, record["state"]), "action": action}).values())


def _inert(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if not isinstance(cell, str) or not cell.lstrip().startswith(_FORMULA_STARTS):
        return cell
    with suppress(ValueError):
        return int(cell)
    return f"'{cell}"
