"""Expansions along FF's plans for a determinisation (Hoffmann and Nebel, JAIR 2001)."""

from functools import partial

import attrs
from attrs.validators import ge, gt

from ssplan.expansion import Expansion
from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin, option
from ssplan.space import SearchSpace


@attrs.frozen(kw_only=True)
class Options:
    binary: str | None = option(
        None, "The FF program, or 'built-in'. By default SSPLAN_FF, then ff on the PATH, then the built-in."
    )
    timeout: float = option(10.0, "The seconds that one call of the FF program may take.", gt(0))
    states: int = option(50_000, "How many states one built-in search may expand.", ge(1))


def _create(space: SearchSpace, options: Options, *, likely_first: bool) -> Expansion:
    from ssplan.plugins.expansions.ff._rollout import Rollout

    return Rollout(space, options, likely_first)


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    return [
        Plugin(
            "expansion",
            name,
            partial(_create, likely_first=likely_first),
            f"the actions along FF's plan for the {outcomes} determinisation",
            options=Options,
            needs_task=True,
        )
        for name, outcomes, likely_first in (
            ("ff-ao", "all-outcomes", False),
            ("ff-mlo", "most-likely-outcome", True),
        )
    ]
