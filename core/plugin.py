"""The one declaration from which a plugin's help, validation and reference entry come."""

from collections.abc import Callable, Iterable
from typing import Any, Final

import attrs

KINDS: Final = (
    "format",
    "reduction",
    "wrapper",
    "transform",
    "heuristic",
    "expansion",
    "solver",
    "check",
    "driver",
    "command",
)

EVERY_OBJECTIVE: Final = ("*",)
"""For `admissible_for`: the heuristic is built from the objective, whichever it is."""


def option(default: Any, help: str, validator: Any = None) -> Any:
    """Declares a field of a plugin's options class: a bool, int, float or str, or one of those or None."""
    return attrs.field(default=default, validator=validator, metadata={"help": help})


def _words(given: str | Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


@attrs.frozen
class Plugin:
    """A named factory, with what it promises and needs.

    The factory is called with two arguments, the second being an instance of `options` (or None):

    | Kind | First argument | Returns |
    |---|---|---|
    | `format` | `Source` | a `GroundTask` or an `SSP` |
    | `reduction` | see `Reduction` | a `Reduction` |
    | `wrapper` | `Context` | a `Wrapper` |
    | `transform` | `Run` | a `Transform` |
    | `heuristic` | `Context` | a `Heuristic` |
    | `expansion` | `SearchSpace` | an `Expansion` |
    | `solver` | `SearchSpace` | a `Solver` |
    | `check` | `SearchSpace` | a `Check` |
    | `driver` | `SearchSpace` | a `Driver` |
    | `command` | `Registry` | a `click.Command` |
    """

    kind: str = attrs.field(validator=attrs.validators.in_(KINDS))
    name: str
    factory: Callable[[Any, Any], Any]
    summary: str = ""
    options: type | None = attrs.field(default=None, kw_only=True)
    """An attrs class whose fields all have defaults."""
    admissible_for: tuple[str, ...] = attrs.field(default=(), kw_only=True, converter=_words)
    """The names of the objectives under which a heuristic never overestimates."""
    needs_task: bool = attrs.field(default=False, kw_only=True)
    """Whether it reads the ground task, which matrix and Python models do not have."""
    handles_conditional_effects: bool = attrs.field(default=True, kw_only=True)
    suffixes: tuple[str, ...] = attrs.field(default=(), kw_only=True, converter=_words)
    """The endings, such as `.npz`, of the files that a format reads."""

    keeps: tuple[str, ...] = attrs.field(default=(), kw_only=True, converter=_words)
    """The names of the objectives and wrappers under which a reduction keeps the optimum."""

    def is_admissible_for(self, objective: str) -> bool:
        return self.admissible_for == EVERY_OBJECTIVE or objective in self.admissible_for
