"""What plots have in common. matplotlib is optional, so it is imported late."""

from typing import Any

from ssplan.errors import UsageError


def new_axes() -> Any:
    try:
        from matplotlib import pyplot
    except ImportError:
        raise UsageError("a plot needs matplotlib: pip install matplotlib") from None
    return pyplot.subplots(layout="constrained")[1]
