"""Focused topological value iteration (Dai, Mausam and Weld, 2009)."""

import attrs

from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin, option
from ssplan.plugins.solvers._accelerations import SweepOptions
from ssplan.plugins.solvers._ftvi import FTVI


@attrs.frozen(eq=False, repr=False, slots=False)
class Options(SweepOptions):
    batch: int = option(
        100, "The number of greedy searches between looks at progress.", attrs.validators.ge(1)
    )
    progress: float = option(
        0.03, "Search on while a batch raises the initial value by this share.", attrs.validators.ge(0)
    )


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "Eliminates actions by greedy search, then runs topological value iteration."
    return [Plugin("solver", "ftvi", FTVI, summary, options=Options)]
