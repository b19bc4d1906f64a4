"""The maximum of other heuristics."""

import attrs

from ssplan.context import Context
from ssplan.heuristic import Heuristic
from ssplan.hooks import hookimpl
from ssplan.plugin import EVERY_OBJECTIVE, Plugin, option
from ssplan.plugins.heuristics._maximum import Maximum


def _names_heuristics(_options: object, _field: object, listed: str) -> None:
    if not all(part.strip() for part in listed.split("+")):
        raise ValueError(f"'of' must be heuristics joined by '+', such as roc+pdb, not {listed!r}")


@attrs.frozen
class Options:
    of: str = option("roc+pdb", "Heuristics joined by '+'; each may have one option.", _names_heuristics)


def _build(context: Context, options: Options) -> Heuristic:
    return Maximum(context, options, [context.heuristic(part) for part in options.of.split("+")])


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "The largest of several heuristics' estimates; admissible if they all are."
    return [Plugin("heuristic", "max", _build, summary, options=Options, admissible_for=EVERY_OBJECTIVE)]
