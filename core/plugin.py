"""The declarations from which help, validation and the reference come: of a plugin, and of a setting."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Final

import attrs

from ssplan._defaults import DEFAULTS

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
    "analysis",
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
    | `analysis` | see `ssplan.policy.analysis` | what is described there |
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
    domain_independent: bool = attrs.field(default=False, kw_only=True)
    """Whether a heuristic takes all that it knows from its context, so that it fits a changed task too."""
    handles_conditional_effects: bool = attrs.field(default=True, kw_only=True)
    suffixes: tuple[str, ...] = attrs.field(default=(), kw_only=True, converter=_words)
    """The endings, such as `.npz`, of the files that a format reads."""
    keeps: tuple[str, ...] = attrs.field(default=(), kw_only=True, converter=_words)
    """The names of the objectives and wrappers under which a reduction keeps the optimum."""
    ignores: tuple[str, ...] = attrs.field(default=(), kw_only=True, converter=_words)
    """The settings, such as `epsilon`, that have no effect when it is chosen. A note tells the user."""

    on_table: Callable[[Any, Any], bool] | None = attrs.field(default=None, kw_only=True)
    """For a solver: fills in a blank `Solution` from a whole model's `Table`, with bounds that it has proven,
    or returns False and leaves the model to the solver itself."""

    def is_admissible_for(self, objective: str) -> bool:
        return self.admissible_for == EVERY_OBJECTIVE or objective in self.admissible_for


@attrs.frozen
class Setting:
    """An option of the command line, a config key, a keyword of `ssplan.solve` and a setting of experiments.

    A plugin declares its own in the hook `ssplan_settings`, and reads them as attributes of `Settings`.
    """

    name: str = attrs.field(validator=attrs.validators.matches_re("[a-z][a-z0-9_]*"))
    type: Any
    """What `ssplan.options.convert` takes. The option of a `tuple` or a `dict` may be repeated."""
    help: str = ""
    default: Any = attrs.Factory(lambda self: DEFAULTS.get(self.name), takes_self=True)
    """None, if left out."""
    plugins: tuple[str, ...] = attrs.field(default=(), kw_only=True, converter=_words)
    """Those that read it, as `KIND.NAME`. Any value but the default switches a wrapper among them on."""
    metavar: str = attrs.field(default="VALUE", kw_only=True)
    chooses: str | None = attrs.field(default=None, kw_only=True)
    """The kind of plugin that its value names, if its type is `Selection.of` or `Selection.several`."""
    needs_task: bool = attrs.field(default=False, kw_only=True)
    """Whether it has no effect on a model without a ground task."""
    implies: Callable[[Any], Mapping[str, Any]] | None = attrs.field(default=None, kw_only=True)
    """Gets the `Settings` if this one is not at its default, and returns values that others must take."""
    around: str | None = attrs.field(default=None, kw_only=True)
    """The transform that any value but the default puts around the criterion. See `Transform.inner`."""
    in_policy: bool = attrs.field(default=False, kw_only=True)
    """Whether a policy's file records it, as a default for evaluating. It must then never name a file."""

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


@attrs.frozen
class Selection:
    """A plugin's name and the options given to it."""

    name: str
    options: Mapping[str, Any] = attrs.field(factory=dict)

    @classmethod
    def of(cls, value: "Selection | str | Mapping[str, Any]") -> "Selection":
        """Reads `pdb:size=3` or `{"name": "pdb", "size": 3}`."""
        if isinstance(value, Selection):
            return value
        if isinstance(value, Mapping) and isinstance(value.get("name"), str):
            return cls(value["name"], {key: item for key, item in value.items() if key != "name"})
        if not isinstance(value, str):
            raise ValueError("expected a plugin's name, or a table with a name")
        name, _, listed = value.partition(":")
        # Only a comma before `key=` ends a value, so that a path may hold commas.
        pairs = [item.partition("=") for item in re.split(r",(?=\s*[\w-]+\s*=)", listed) if item]
        if not all(equals for _, equals, _ in pairs):
            raise ValueError("expected NAME or NAME:OPTION=VALUE,OPTION=VALUE")
        return cls(name.strip(), {key.strip(): item.strip() for key, _, item in pairs})

    @classmethod
    def several(cls, value: Any) -> "tuple[Selection, ...]":
        """Reads `first+second:size=3`, `none`, or a list."""
        if isinstance(value, str):
            value = [] if value.strip().lower() == "none" else re.split(r"\+(?=\s*[^\d\s])", value)
        return tuple(map(cls.of, value if isinstance(value, list | tuple) else [value]))

    def to_plain(self) -> str | dict[str, Any]:
        """The form that a config file has. Options that are None are left out."""
        options = {key: value for key, value in self.options.items() if value is not None}
        return {"name": self.name, **options} if options else self.name
