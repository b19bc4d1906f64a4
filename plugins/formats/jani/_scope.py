"""The shape of JANI's JSON, and the meaning of an expression."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple, cast

from ssplan.errors import suggestion
from ssplan.plugins.formats.automata.expressions import (
    Expression,
    Expressions,
    Kind,
    Mistake,
    Refusal,
    require,
)

_REQUIRED: Any = object()
_SHAPES: dict[type, str] = {
    dict: "an object",
    list: "a list",
    str: "a string",
    bool: "true or false",
    int: "an integer",
}
_CHAINS = {"∧": "and", "∨": "or", "+": "+"}
_BINARY = {"≠": "!=", "≤": "<=", "≥": ">=", "⇒": "=>", "%": "mod", "pow": "real pow"}
_BINARY |= {op: op for op in ("=", "<", ">", "-", "*", "/", "log", "min", "max")}
_UNARY = {"¬": "not"} | {op: op for op in ("floor", "ceil", "abs", "sgn", "trc")}
_NUMBERS = {"e": math.e, "π": math.pi}
_REFUSED = {
    **dict.fromkeys(("aa", "av", "ac", "array"), "arrays"),
    **dict.fromkeys(("da", "dv", "oa", "ov", "empty", "datatype", "option"), "datatypes"),
    **dict.fromkeys(("Pmin", "Pmax", "Emin", "Emax", "U", "F", "filter"), "nested and LTL formulas"),
    **dict.fromkeys(("Smin", "Smax"), "steady-state properties"),
    **dict.fromkeys(("∀", "∃"), "CTL formulas"),
    "clock": "clocks",
    "continuous": "continuous variables",
}


def field(owner: Any, key: str, shape: type = object, default: Any = _REQUIRED) -> Any:
    if type(owner) is not dict:
        raise Mistake(f"expected an object with the key '{key}'")
    value = owner.get(key, default)
    if value is _REQUIRED:
        raise Mistake(f"the key '{key}' is missing")
    if shape is not object and type(value) is not shape and key in owner:
        raise Mistake(f"'{key}' must be {_SHAPES[shape]}")
    return value


def objects(owner: Any, key: str, required: bool = False) -> list[dict[str, Any]]:
    """A list of objects, which if `required` has at least one."""
    items: list[dict[str, Any]] = field(owner, key, list, _REQUIRED if required else [])
    if any(type(item) is not dict for item in items) or (required and not items):
        raise Mistake(f"'{key}' must be a list of {'one or more ' * required}objects")
    return items


def refusal(op: str) -> Refusal:
    return Refusal(_REFUSED.get(op) or f"expressions with the operator '{op:.60}'")


def kind_of(declared: Any) -> Kind:
    """Of a type."""
    name = declared if isinstance(declared, str) else field(declared, "kind", str)
    if name == "bounded" and field(declared, "base", str) in ("int", "real"):
        name = declared["base"]
    if name in ("bool", "int", "real"):
        return cast(Kind, name)
    raise refusal(name) if name in _REFUSED else Mistake(f"there is no type {name!r:.60}")


def fitting(expression: Expression, kind: Kind, what: str) -> Expression:
    """Converters write real powers and quotients for integers, so wholeness is checked on values."""
    return require(expression, "bool" if kind == "bool" else "real", what)


class Function(NamedTuple):
    parameters: dict[str, Kind]
    kind: Kind
    body: Any


class Scope:
    """The names of a model, an automaton or a function's body, within those of its `outer` scope."""

    def __init__(self, make: Expressions, outer: "Scope | None" = None) -> None:
        self.make, self._outer = make, outer
        self.names: dict[str, Expression | Callable[[], Expression]] = {}
        """A function stands for what is worked out only if it is used."""
        self.functions: dict[str, Function] = {}
        self.predicates: dict[str, Callable[[], Expression]] = {}
        """Such as `deadlock`, which only a property may use."""
        self._calls: dict[tuple[Any, ...], Expression] = {}
        self._pending: set[str] = set()

    def meaning(self, node: Any) -> Expression:
        shape = type(node)
        if shape is str:
            found = self.names.get(node)
            return found if type(found) is Expression else self.named(node)
        if shape is not dict:
            if shape not in (int, bool, Fraction):
                raise Mistake("expected an expression")
            if shape is int and node.bit_length() > 1023:
                raise Mistake("a number is too large")
            return self.make.constant(node.numerator if shape is Fraction and node.denominator == 1 else node)
        op = node.get("op")
        if type(op) is not str:
            return self._number(node)
        try:
            if op in _BINARY:
                return self.make.apply(_BINARY[op], self.meaning(node["left"]), self.meaning(node["right"]))
            if op in _CHAINS:
                return self.make.apply(_CHAINS[op], *self._chain(op, node))
            if op in _UNARY:
                return self.make.apply(_UNARY[op], self.meaning(node["exp"]))
            if op == "ite":
                return self.make.apply(op, *[self.meaning(node[key]) for key in ("if", "then", "else")])
        except KeyError as error:
            raise Mistake(f"an expression with '{op}' lacks the key {error}") from None
        if op == "call":
            return self._call(
                field(node, "function", str), [self.meaning(it) for it in field(node, "args", list)]
            )
        if op in self.predicates:
            return self.predicates[op]()
        raise refusal(op)

    def named(self, name: str) -> Expression:
        scopes = self._outwards()
        for scope in scopes:
            if (found := scope.names.get(name)) is not None:
                return found if isinstance(found, Expression) else found()
        known = [each for scope in scopes for each in scope.names]
        raise Mistake(f"the name {name!r:.80} is not declared.{suggestion(name, known)}")

    def _outwards(self) -> list["Scope"]:
        return [self, *(self._outer._outwards() if self._outer else ())]

    def _chain(self, op: str, node: Any) -> list[Expression]:
        """JANI has binary operators only, so a long conjunction nests deeply."""
        pending, operands = [node], []
        while pending:
            node = pending.pop()
            if type(node) is dict and node.get("op") == op:
                pending += node["right"], node["left"]
            else:
                operands.append(self.meaning(node))
        return operands

    def _number(self, node: dict[str, Any]) -> Expression:
        if "distribution" in node:
            raise Refusal("samples of distributions")
        name = field(node, "constant" if "constant" in node else "op", str)
        if name not in _NUMBERS:
            raise Mistake(f"there is no mathematical constant {name!r:.60}")
        return self.make.constant(Fraction(_NUMBERS[name]))

    def _call(self, name: str, args: list[Expression]) -> Expression:
        """The function's body, with the arguments in place of the parameters."""
        home = next((scope for scope in self._outwards() if name in scope.functions), None)
        if home is None:
            raise Mistake(f"the function {name!r:.80} is not declared")
        if (key := (name, *args)) not in home._calls:
            parameters, kind, body = home.functions[name]
            if len(args) != len(parameters):
                raise Mistake(
                    f"the function '{name}' has {len(parameters)} parameters, and gets {len(args)} arguments"
                )
            if name in home._pending:
                raise Refusal(f"recursive functions, such as '{name}',")
            inner = Scope(self.make, home)
            for (parameter, wanted), arg in zip(parameters.items(), args, strict=True):
                inner.names[parameter] = fitting(arg, wanted, f"the argument {parameter} of '{name}'")
            home._pending.add(name)
            home._calls[key] = fitting(inner.meaning(body), kind, f"the result of '{name}'")
            home._pending.remove(name)
        return home._calls[key]
