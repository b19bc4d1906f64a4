"""Constrained SSPs, by a series of ordinary solves on weighted costs (as Schmalz and Trevizan, 2025)."""

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.transforms.budget._constrained import Constrained


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "The cheapest policy that keeps --budget and --risk, which put it around the criterion."
    return [Plugin("transform", "constrained", Constrained, summary)]
