"""What a model's own form decides: its table may spare the search space, and its query sets the objective."""

from typing import TYPE_CHECKING, Any

from ssplan._defaults import DEFAULTS
from ssplan.check import Solution
from ssplan.context import Context
from ssplan.heuristic import Heuristic
from ssplan.native.table import Table
from ssplan.settings import Settings
from ssplan.space import SearchSpace
from ssplan.ssp import SSP

if TYPE_CHECKING:
    from ssplan.query import Query

# A smaller model is solved in a few milliseconds anyway.
_FEWEST_OUTCOMES = 10_000


def whole_table(ssp: SSP, settings: Settings) -> Table | None:
    """The model's table, if every state is wanted and no setting speaks of a search."""
    defaults = all(
        getattr(settings, name).name == DEFAULTS[name] for name in ("check", "driver", "expansion")
    )
    if settings.gap is None or not defaults:
        return None
    table = ssp.table()
    is_wanted = table is not None and len(table.successors) >= _FEWEST_OUTCOMES and table.initial.all()
    return table if is_wanted else None


def blank_solution(context: Context, heuristic: Heuristic) -> Solution:
    """One whose space stays empty."""
    space = SearchSpace(context, heuristic, empty=True)
    return Solution(space=space, lower_bound=0.0, initial_heuristic=0.0)


def settings_for_query(query: "Query", settings: Settings, notes: list[str]) -> dict[str, Any]:
    """Those that answer it, where the user has not chosen otherwise."""
    chosen = {name: DEFAULTS[f"{name} for a query"] for name in {"dead_ends", "gap"} - settings.given}
    if "dead_ends" not in chosen and settings.dead_ends.name != DEFAULTS["dead_ends for a query"]:
        notes.append(
            f"The criterion is '{settings.dead_ends.name}', so this is not the value of the property, which "
            "gives only the goals and the costs."
        )
    counter = DEFAULTS["wrapper for a query"]
    is_bounded = query.window is not None or query.steps is not None
    if is_bounded and all(each.name != counter for each in settings.wrappers):
        chosen["wrappers"] = [counter, *settings.wrappers]
    return chosen
