"""The settings of the PRISM and JANI formats. Every start imports this module, so it stays light."""

from ssplan.hooks import hookimpl
from ssplan.plugin import Setting

_FORMATS = ("format.prism", "format.jani")


def _value(given: object) -> bool | int | float | str:
    """Text stays text, so that 0.1 is read exactly."""
    value = given.item() if hasattr(given, "item") else given
    if not isinstance(value, bool | int | float | str):
        raise ValueError("expected a number, true or false for each constant")
    return value


def _name_or_number(given: object) -> str:
    if isinstance(given, bool) or not isinstance(given, str | int):
        raise ValueError("expected a property's name or its text")
    return str(given)


@hookimpl
def ssplan_settings() -> list[Setting]:
    return [
        Setting(
            "property",
            _name_or_number,
            "For PRISM and JANI: a property's name, or its text in PRISM's syntax.",
            plugins=_FORMATS,
            metavar="PROPERTY",
            in_policy=True,
        ),
        Setting(
            "constants",
            dict[str, _value],  # type: ignore[valid-type]
            "For PRISM and JANI: the values of open constants, as in A=1,B=0.5.",
            plugins=_FORMATS,
            metavar="NAME=VALUE",
            in_policy=True,
        ),
    ]
