"""The trial rollout, the paper's Algorithm 3."""

import attrs

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin, option
from ssplan.plugins.expansions._trial import Trial


@attrs.frozen
class Options:
    steps: int = option(
        100,
        "The most steps of a trial, the paper's t_max.",
        [attrs.validators.ge(0), attrs.validators.le(10**9)],
    )


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "The actions along a sampled greedy run to a goal or to an expanded state."
    return [Plugin("expansion", "trial", Trial, summary, options=Options)]
