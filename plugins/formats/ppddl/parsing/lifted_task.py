"""The lifted task, with every name resolved to a number.

A *term* is an object's number, or `~slot` for a variable. An action's parameters take the first slots,
and each quantified variable a further one. Conditions are in negation normal form.
"""

from typing import Final, TypeAlias

import attrs

from ssplan.plugins.formats.ppddl.parsing.syntax import Element

EQUALITY: Final = 0
"""The number of the predicate `=`, a static one that holds of each object and itself."""

Objects: TypeAlias = tuple[int, ...]
Atom: TypeAlias = tuple[int, ...]
"""A predicate or function, followed by objects."""
Variables: TypeAlias = dict[int, Objects]
"""The objects over which each slot ranges."""


@attrs.define(eq=False, repr=False)
class Function:
    symbol: int
    terms: tuple[int, ...]


@attrs.define(eq=False, repr=False)
class Arithmetic:
    """Folds the operands from the left with `+`, `-`, `*` or `/`."""

    operator: str
    operands: list["Expression"]


@attrs.define(eq=False, repr=False)
class Literal:
    """A condition, or the effect that makes it true."""

    predicate: int
    terms: tuple[int, ...]
    positive: bool


@attrs.define(eq=False, repr=False)
class Comparison:
    """Holds if the sign of `left - right` is one of `signs`."""

    signs: frozenset[int]
    left: "Expression"
    right: "Expression"


@attrs.define(eq=False, repr=False)
class Junction:
    """`and` or `or`. A conjunction of effects makes all of them happen."""

    is_or: bool
    parts: list["Formula"]


@attrs.define(eq=False, repr=False)
class Quantified:
    """`exists` if `is_or`, or else `forall`."""

    is_or: bool
    variables: Variables
    body: "Formula"
    node: Element


@attrs.define(eq=False, repr=False)
class When:
    condition: "Formula"
    effect: "Formula"


@attrs.define(eq=False, repr=False)
class Probabilistic:
    """Branches with positive probabilities whose sum is 1."""

    branches: list[tuple[float, "Formula"]]


@attrs.define(eq=False, repr=False)
class Payment:
    """Adds `amount` to `total-cost`, or takes it from `reward`, as `account` says."""

    account: str
    amount: "Expression"


Expression: TypeAlias = float | Function | Arithmetic
Formula: TypeAlias = Literal | Comparison | Junction | Quantified | When | Probabilistic | Payment
"""A condition or an effect."""


@attrs.define(eq=False, repr=False)
class Schema:
    name: str
    parameters: list[Objects]
    precondition: Formula
    effect: Formula
    node: Element


@attrs.define(eq=False, repr=False, kw_only=True)
class LiftedTask:
    name: str
    texts: tuple[str, str]
    """The texts that hold the domain and the problem, which may be one and the same."""
    objects: list[str]
    predicates: list[str]
    fluents: set[int]
    """The predicates that an effect changes, or that `:init` leaves to chance."""
    schemas: list[Schema]
    certain_atoms: set[Atom]
    initial_draws: list[Probabilistic]
    function_values: dict[Atom, float]
    init_node: Element
    goal: Formula
    cost_convention: str

    def atom_name(self, atom: Atom) -> str:
        return f"({' '.join([self.predicates[atom[0]], *(self.objects[index] for index in atom[1:])])})"
