"""Runs of at most so many steps."""

from ssplan.context import Context
from ssplan.errors import UsageError
from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.wrapper import Wrapper


def _wrap(context: Context, options: None) -> Wrapper:
    from ssplan.plugins.transforms.horizon._ssp import Horizon

    ssp, settings = context.ssp, context.settings
    if settings.horizon is None:
        raise UsageError("the wrapper 'horizon' needs its length; give --horizon STEPS")
    listed = [chosen.name for chosen in settings.wrappers] + ["horizon"]
    if {"discount", "rewards"}.intersection(listed[: listed.index("horizon")]):
        raise UsageError("the wrapper 'horizon' must come before 'discount' and 'rewards' in --wrappers")
    stops_freely = ssp.stops_freely and context.objective.may_give_up
    return Horizon(
        context, settings.horizon, stops_freely or not ssp.has_goals or settings.discount is not None
    )


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "Adds the steps that are left to each state. --horizon switches it on."
    return [Plugin("wrapper", "horizon", _wrap, summary)]
