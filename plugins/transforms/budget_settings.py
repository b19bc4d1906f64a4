"""The settings that limit a policy's averages. Every start imports this module, so it stays light."""

from typing import Any

from ssplan.hooks import hookimpl
from ssplan.options import convert
from ssplan.plugin import Setting


def _amount(value: Any) -> float:
    if not 0 <= (number := float(convert(value, float))) <= 1e100:
        raise ValueError("expected a limit from 0 to 1e100")
    return number


def _chance(value: Any) -> float:
    if not 0 <= (number := float(convert(value, float))) <= 1:
        raise ValueError("expected a probability from 0 to 1")
    return number


def _end_in_dead_ends(_: Any) -> dict[str, str]:
    return {"dead_ends": "mcmp"}


@hookimpl
def ssplan_settings() -> list[Setting]:
    return [
        Setting(
            "budget",
            dict[str, _amount],  # type: ignore[valid-type]
            "The most that a policy may use of a resource, on average. May be repeated.",
            default={},
            plugins="transform.constrained",
            around="constrained",
            metavar="NAME=LIMIT",
        ),
        Setting(
            "risk",
            _chance,
            "The greatest chance of not reaching a goal. A run then ends for free in a dead end.",
            plugins="transform.constrained",
            around="constrained",
            metavar="CHANCE",
            implies=_end_in_dead_ends,
        ),
    ]
