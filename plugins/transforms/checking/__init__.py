"""The objectives of model checking. Any model can use them, and one that has a property gets `property`."""

from typing import Any

import attrs

from ssplan.context import Context
from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin, option
from ssplan.plugins.transforms.checking._transforms import MaxCost, MinProb, Property, PropertyOptions
from ssplan.wrapper import Wrapper


@attrs.frozen
class _WindowOptions:
    least: float | None = option(None, "A goal counts only once so much is spent.")
    most: float | None = option(None, "A run fails if it spends more.")
    steps: bool = option(False, "Count steps, and not costs.")


@attrs.frozen
class _UntilOptions:
    avoid: str = option("", "The atoms, or without a ground task the states, joined by ';'.")


def _window(context: Context, options: Any) -> Wrapper:
    from ssplan.plugins.transforms.checking._wrappers import window

    return window(context, options.least, options.most, options.steps)


def _until(context: Context, options: Any) -> Wrapper:
    from ssplan.plugins.transforms.checking._wrappers import Until

    return Until(context, options)


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    return [
        Plugin("transform", "min-prob", MinProb, "The policy that is least likely to reach a goal."),
        Plugin(
            "transform", "max-cost", MaxCost, "The greatest expected cost; infinite if a policy can miss."
        ),
        Plugin(
            "transform",
            "property",
            Property,
            "Answers the property of a PRISM or JANI model, for which it is the default.",
            options=PropertyOptions,
        ),
        Plugin(
            "wrapper",
            "window",
            _window,
            "A goal counts only while a run's total cost, or its number of steps, is within bounds.",
            options=_WindowOptions,
        ),
        Plugin(
            "wrapper", "until", _until, "A run fails in a state that it was to avoid.", options=_UntilOptions
        ),
    ]
