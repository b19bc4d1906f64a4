"""Typed expressions, each stored once, with constants folded in exact arithmetic.

Exactness matters for the graph: in doubles, `1 - 0.7 - 0.3` is an outcome that the model does not have.
An operation that has no value, such as `mod(1, 0)`, stays unfolded. It is an error only where it is met.
"""

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import Any, Literal

from ssplan.monitor import Monitor
from ssplan.plugins.formats.automata.limits import Limits

Kind = Literal["bool", "int", "real"]
Value = bool | int | Fraction

KIND_NAMES = {"bool": "a Boolean", "int": "an integer", "real": "a real number"}
_EXACT_BITS = 2048  # a longer number is rounded to a double


class Mistake(Exception):
    """A fault of the input, to which the reader adds the place."""


class Refusal(Mistake):
    """Likewise, for what is valid and not supported. It gets a plural, such as "arrays"."""

    def __init__(self, features: str) -> None:
        super().__init__(f"{features} are not supported")


class Expression:
    """`op` is `and`, `or`, `ite`, a key of `_FOLDS`, or that of a leaf.

    A leaf is a `constant`; a `variable` or `transient`, whose `value` is its number; or a `clash`, an error.
    """

    __slots__ = ("args", "depth", "kind", "op", "reads", "size", "transients", "value")

    def __init__(self, op: str, kind: Kind, args: tuple["Expression", ...] = (), value: Any = None) -> None:
        self.op, self.kind, self.args, self.value = op, kind, args, value
        reads, transients, size, depth = 0, 0, 1, 0
        for arg in args:
            reads |= arg.reads
            transients |= arg.transients
            size += arg.size
            if arg.depth >= depth:
                depth = arg.depth + 1
        self.reads: int = 1 << value if op == "variable" else reads
        """A bit for each variable that occurs in it."""
        self.transients: int = 1 << value if op == "transient" else transients
        self.size: int = size
        self.depth: int = depth


TRUE = Expression("constant", "bool", value=True)
FALSE = Expression("constant", "bool", value=False)


def members(bits: int) -> list[int]:
    """The positions of the bits that are set."""
    found = []
    while bits:
        found.append((bits & -bits).bit_length() - 1)
        bits &= bits - 1
    return found


def literal(text: str) -> int | Fraction:
    """The number that a decimal spells."""
    rounded = float(text)
    if not math.isfinite(rounded) or len(text) > 1000:
        raise Mistake("this number is too large or too long")
    if text.isdigit():
        return int(text)
    if rounded == 0 and text.lower().partition("e")[0].strip("+-0."):
        raise Mistake("this number is too small")
    return Fraction(text) if rounded else Fraction(0)


def _power(base: Any, exponent: Any) -> Any:
    length = max(base.numerator.bit_length(), base.denominator.bit_length())
    if exponent.denominator == 1 and abs(exponent) * length <= _EXACT_BITS:
        return Fraction(base) ** int(exponent)
    return Fraction(math.pow(base, exponent))


def _logarithm(number: Any, base: Any) -> Any:
    found = math.log(number) / math.log(base)
    return round(found) if _power(base, round(found)) == number else Fraction(found)


def _modulo(left: Any, right: Any) -> Any:
    return operator.index(left) % operator.index(right)


_FOLDS: dict[str, Callable[..., Any]] = {
    "not": operator.not_,
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    "+": lambda *terms: sum(terms),
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: Fraction(left) / right,
    "min": min,
    "max": max,
    "pow": _power,
    "real pow": _power,
    "log": _logarithm,
    "mod": _modulo,
    "floor": math.floor,
    "ceil": math.ceil,
}
_RESULTS: dict[str, Kind] = {
    **dict.fromkeys(("<", "<="), "bool"),
    **dict.fromkeys(("/", "log", "real pow"), "real"),
    **dict.fromkeys(("floor", "ceil", "mod"), "int"),
}


def require(expression: Expression, kind: Kind, what: str) -> Expression:
    """The expression, if it is of this kind. An integer is also a real number."""
    if expression.kind != kind and (kind, expression.kind) != ("real", "int"):
        wanted = "a number" if kind == "real" else KIND_NAMES[kind]
        raise Mistake(f"{what} must be {wanted}, but is {KIND_NAMES[expression.kind]}")
    return expression


def value_of(expression: Expression, kind: Kind, what: str) -> Any:
    """The value of an expression that must be constant."""
    if require(expression, kind, what).op == "constant":
        return expression.value
    if expression.reads or expression.transients:
        raise Mistake(f"{what} must be constant, but depends on a variable")
    raise Mistake(f"{what} is undefined or too large")


class Expressions:
    """Makes the expressions of one model. Equal ones are the same object."""

    def __init__(self, limits: Limits, monitor: Monitor) -> None:
        self.limits, self.monitor = limits, monitor
        self._known: dict[tuple[Any, ...], Expression] = {}
        self.zero, self.one = self.constant(0), self.constant(1)

    def constant(self, value: Value, kind: Kind | None = None) -> Expression:
        if isinstance(value, bool):
            return TRUE if value else FALSE
        kind = kind or ("int" if isinstance(value, int) else "real")
        return self.leaf("constant", kind, value.numerator if value.denominator == 1 else value)

    def leaf(self, op: str, kind: Kind, value: Any) -> Expression:
        key = op, kind, value
        return self._known.get(key) or self._known.setdefault(key, Expression(op, kind, (), value))

    def apply(self, op: str, *args: Expression) -> Expression:
        key = op, args
        found = self._known.get(key)
        if found is None:
            found = self._known[key] = self._derived(op, args) or self._basic(op, args)
            if found.depth > self.limits.max_depth:
                raise Mistake(self.limits.too_deep())
            if max(found.size, len(self._known)) > self.limits.max_size:
                raise Mistake(self.limits.refusal("max_size", "the expressions have", "parts"))
            if not len(self._known) % 4096:
                self.monitor.poll()
        return found

    def all(self, operands: Iterable[Expression]) -> Expression:
        return self.apply("and", *operands)

    def any(self, operands: Iterable[Expression]) -> Expression:
        return self.apply("or", *operands)

    def sum(self, terms: Iterable[Expression]) -> Expression:
        return self.apply("+", *terms)

    def conjuncts(self, condition: Expression) -> list[Expression]:
        """Conditions that all hold just if this one does."""
        if condition.op == "and":
            return [part for arg in condition.args for part in self.conjuncts(arg)]
        if condition.op == "not" and condition.args[0].op == "or":
            return [part for arg in condition.args[0].args for part in self.conjuncts(self.apply("not", arg))]
        return [] if condition is TRUE else [condition]

    def substituted(self, expression: Expression, values: Mapping[int, int]) -> Expression:
        """The expression with these values in place of their variables."""
        replaced = sum(1 << variable for variable in values)
        done: dict[Expression, Expression] = {}

        def visit(part: Expression) -> Expression:
            if not part.reads & replaced:
                return part
            if part.op == "variable":
                value = values[part.value]
                return self.constant(bool(value) if part.kind == "bool" else value)
            if part not in done:
                done[part] = self.apply(part.op, *[visit(arg) for arg in part.args])
            return done[part]

        return visit(expression)

    def _derived(self, op: str, args: tuple[Expression, ...]) -> Expression | None:
        """The operators that others can express."""
        apply = self.apply
        match op:
            case ">" | ">=":
                return apply(op.replace(">", "<"), args[1], args[0])
            case "=>":
                return apply("or", apply("not", args[0]), args[1])
            case "<=>":
                return apply("=", *[require(arg, "bool", "an operand of <=>") for arg in args])
            case "negative":
                return apply("-", self.zero, args[0])
            case "round":
                return apply("floor", apply("+", args[0], self.constant(Fraction(1, 2))))
            case "abs":
                return apply("max", args[0], apply("negative", args[0]))
            case "sgn":
                rest = apply("ite", apply("<", self.zero, args[0]), self.one, self.zero)
                return apply("ite", apply("<", args[0], self.zero), self.constant(-1), rest)
            case "trc":
                is_negative = apply("<", args[0], self.zero)
                return apply("ite", is_negative, apply("ceil", args[0]), apply("floor", args[0]))
        return None

    def _basic(self, op: str, args: tuple[Expression, ...]) -> Expression:
        if op in ("and", "or"):
            return self._junction(op, args)
        kind = _kind_of(op, args)
        if op == "ite" and (args[0].op == "constant" or args[1] is args[2]):
            chosen = args[2 if args[0] is FALSE else 1]
            return self.constant(chosen.value, kind) if chosen.op == "constant" else chosen
        if op == "not" and args[0].op == "not":
            return args[0].args[0]
        if all(arg.op == "constant" for arg in args):
            return self._folded(op, kind, args) or Expression(op, kind, args)
        if op == "+" and len(args) == 1:
            return args[0]
        return Expression(op, kind, args)

    def _folded(self, op: str, kind: Kind, args: tuple[Expression, ...]) -> Expression | None:
        try:
            value = _FOLDS[op](*[arg.value for arg in args])
            rounded = float(value)
        except (ArithmeticError, TypeError, ValueError):
            return None
        if kind == "int" and (value.denominator != 1 or (op == "pow" and args[1].value < 0)):
            return None
        is_long = value.denominator.bit_length() > _EXACT_BITS
        return self.constant(Fraction(rounded) if is_long else value, kind)

    def _junction(self, op: str, args: tuple[Expression, ...]) -> Expression:
        neutral, deciding = (TRUE, FALSE) if op == "and" else (FALSE, TRUE)
        parts: dict[Expression, None] = {}
        for arg in args:
            if arg.op == op:
                parts.update(dict.fromkeys(arg.args))
            elif arg.kind != "bool":
                require(arg, "bool", f"an operand of '{op}'")
            elif arg is not neutral:
                parts[arg] = None
        if deciding in parts:
            return deciding
        flat = tuple(parts)
        if len(flat) < 2:
            return flat[0] if flat else neutral
        return Expression(op, "bool", flat) if flat == args else self.apply(op, *flat)


def _kind_of(op: str, args: tuple[Expression, ...]) -> Kind:
    if op == "not":
        return require(args[0], "bool", "the operand of 'not'").kind
    if op == "ite":
        require(args[0], "bool", "a condition")
    kinds = {arg.kind for arg in args[op == "ite" :]}
    if op in ("=", "!=", "ite"):
        if "bool" in kinds and len(kinds) > 1:
            sides = "the two alternatives" if op == "ite" else f"the two sides of '{op}'"
            raise Mistake(f"{sides} are a Boolean and a number")
        if op != "ite" or "bool" in kinds:
            return "bool"
    elif "bool" in kinds:
        name = "a comparison" if op in ("<", "<=") else f"'{op.removeprefix('real ')}'"
        raise Mistake(f"an operand of {name} must be a number, but is a Boolean")
    return _RESULTS.get(op) or ("real" if "real" in kinds else "int")
