"""The settings of the transforms and wrappers. Every start imports this module, so it stays light."""

from typing import Any

from ssplan.errors import UsageError
from ssplan.hooks import hookimpl
from ssplan.options import convert, positive
from ssplan.plugin import Setting


def _factor(value: Any) -> float:
    if not 0 <= (number := float(convert(value, float))) < 1:
        raise ValueError("expected a number from 0 up to, but below, 1")
    return number


def _never_give_up(settings: Any) -> dict[str, str]:
    """A discounted run always ends, and a penalty would only cap its value."""
    if (criterion := settings.dead_ends.name).lower() not in ("penalty", "avoid"):
        raise UsageError(f"a discounted model has no dead ends, so '{criterion}' does not apply")
    return {"dead_ends": "avoid"}


@hookimpl
def ssplan_settings() -> list[Setting]:
    return [
        Setting("penalty", positive, "The cost of giving up.", plugins="transform.penalty", metavar="COST"),
        Setting(
            "discount",
            _factor,
            "Solve a discounted MDP, which never gives up; from 0 to below 1.",
            plugins="wrapper.discount",
            metavar="FACTOR",
            implies=_never_give_up,
        ),
    ]
