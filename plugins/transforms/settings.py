"""The settings of the transforms and wrappers. Every start imports this module, so it stays light."""

from typing import Any

from ssplan.errors import UsageError
from ssplan.hooks import hookimpl
from ssplan.options import convert, positive
from ssplan.plugin import Setting

_MOST_STEPS = 2_000_000_000


def _factor(value: Any) -> float | None:
    if not 0 <= (number := float(convert(value, float))) <= 1:
        raise ValueError("expected a number from 0 to 1")
    return number if number < 1 else None


def _steps(value: Any) -> int:
    if not 0 <= (number := int(convert(value, int))) <= _MOST_STEPS:
        raise ValueError(f"expected a whole number from 0 to {_MOST_STEPS:,}")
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
        # Wrappers are applied in this order.
        Setting(
            "horizon",
            _steps,
            "A run has at most so many actions, and gives up if it has reached no goal by then.",
            plugins="wrapper.horizon",
            metavar="STEPS",
            in_policy=True,
        ),
        Setting(
            "discount",
            _factor,
            "Solve a discounted MDP, which never gives up; from 0 to 1, which means none.",
            plugins="wrapper.discount",
            metavar="FACTOR",
            implies=_never_give_up,
        ),
    ]
