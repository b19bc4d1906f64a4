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
    """One for each stored row and action. A row that holds for a run of steps is given at its first."""
    ssp, lefts, columns = policy._ssp, policy._left, _columns(policy)
    label = ssp.state_label if ssp is not policy.ssp else policy._label
    values, chances = policy._state_values, None
    if not policy.is_wrapped:
        chances = policy._chain.goal_probabilities()
        values = policy._chain.values() if values is None else values
    for row, state in enumerate(map(int, policy._states)):
        for action, chance in (policy._draws.get(row) or {int(policy._actions[row]): 1.0}).items():
            record = {
                "state": label(state),
                "steps_left": None if lefts is None else int(lefts[row]),
                "action": policy._name(action),
                "chance": chance,
                "value": None if values is None else float(values[row]),
                "goal_probability": None if chances is None else float(chances[row]),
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
