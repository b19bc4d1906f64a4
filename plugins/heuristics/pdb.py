"""Systematic pattern databases, added where no action changes two of them."""

import attrs

from ssplan.context import Context
from ssplan.heuristic import Heuristic
from ssplan.hooks import hookimpl
from ssplan.plugin import EVERY_OBJECTIVE, Plugin, option
from ssplan.plugins.heuristics._estimator import TaskHeuristic
from ssplan.plugins.heuristics.pdbs._canonical_pdbs import canonical_pdbs


@attrs.frozen
class Options:
    size: int = option(2, "The most variables in a pattern.", attrs.validators.ge(1))
    effort: int = option(
        1,
        "Scales the limit on the work of projecting; patterns past it are left out.",
        attrs.validators.ge(1),
    )


def _build(context: Context, options: Options) -> Heuristic:
    return TaskHeuristic(context, options, lambda: canonical_pdbs(context, options.size, options.effort))


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "The exact costs of the task on a few variables at a time, added where that is admissible."
    return [
        Plugin(
            "heuristic",
            "pdb",
            _build,
            summary,
            options=Options,
            admissible_for=EVERY_OBJECTIVE,
            needs_task=True,
            domain_independent=True,
        )
    ]
