"""The declared names of a task: types, objects, predicates and functions."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from ssplan.errors import InputError, suggestion
from ssplan.monitor import Monitor
from ssplan.plugins.formats.ppddl._model import EQUALITY, Objects
from ssplan.plugins.formats.ppddl._text import (
    Group,
    Node,
    Word,
    error,
    expect_group,
    expect_word,
    unsupported,
    word_at,
)

ACCOUNTS = ("reward", "total-cost")
"""The two functions that actions may change."""

_SUGGESTION_CANDIDATES = 5_000


def unknown(kind: str, name: Word, known: Collection[str]) -> InputError:
    # Comparing names takes quadratic time.
    candidates = islice(known, _SUGGESTION_CANDIDATES) if len(name) < 100 else ()
    return error(name, f"unknown {kind} '{name}'.{suggestion(name, candidates)}")


def typed_list(items: Sequence[Node]) -> Iterator[tuple[Node, list[Word]]]:
    """Each item of `a b - t c` with its types: none if it is untyped, several for `either`."""
    pending: list[Node] = []
    stream = iter(items)
    for item in stream:
        if not (isinstance(item, Word) and item.startswith("-")):
            pending.append(item)
            continue
        given = next(stream, None) if item == "-" else word_at(item, item[1:])
        if given is None:
            raise error(item, "expected a type after '-'.")
        if isinstance(given, Word):
            types = [given]
        elif given.head == "either" and len(given) > 1:
            types = [expect_word(name, "a type") for name in given[1:]]
        else:
            raise error(given, "expected a type, or (either TYPE ...).")
        yield from ((name, types) for name in pending)
        pending = []
    yield from ((name, []) for name in pending)


class Vocabulary:
    """Declare the types first, then the objects, and then ask for the objects of a type."""

    def __init__(self, monitor: Monitor) -> None:
        self.monitor = monitor
        self.objects: dict[str, int] = {}
        self.predicates: dict[str, tuple[int, int]] = {"=": (EQUALITY, 2)}
        """Each predicate's number and arity."""
        self.functions: dict[str, tuple[int, int]] = {}
        self._subtypes: dict[str, set[str]] = {"object": set()}
        self._members: dict[str, set[int]] = {}
        self._extensions: dict[frozenset[str], Objects] = {}

    def declare_types(self, section: Group) -> None:
        for item, parents in typed_list(section[1:]):
            self.monitor.poll()
            name = expect_word(item, "a type")
            self._subtypes.setdefault(name, set())
            for parent in parents:
                self._subtypes.setdefault(parent, set()).add(name)

    def declare_objects(self, section: Group) -> None:
        for item, types in typed_list(section[1:]):
            self.monitor.poll()
            name = expect_word(item, "an object")
            if name.startswith("?"):
                raise error(name, f"expected an object, but found the variable '{name}'.")
            number = self.objects.setdefault(str(name), len(self.objects))
            for type_name in self._checked(types):
                self._members.setdefault(type_name, set()).add(number)

    def declare_predicates(self, section: Group) -> None:
        for item in section[1:]:
            self._declare(item, "predicate", self.predicates)

    def declare_functions(self, section: Group) -> None:
        for item, types in typed_list(section[1:]):
            if any(name not in ("number", "int", "integer", "float", "real") for name in types):
                raise unsupported(item, "functions whose values are objects")
            self._declare(item, "function", self.functions)

    def variables(self, items: Sequence[Node]) -> list[tuple[Word, Objects]]:
        """Each variable of a typed list with the objects over which it ranges."""
        variables = []
        for item, types in typed_list(items):
            self.monitor.poll()
            name = expect_word(item, "a variable")
            if not name.startswith("?"):
                raise error(name, f"expected a variable such as '?{name}', but found '{name}'.")
            variables.append((name, self._extension(self._checked(types))))
        return variables

    def _declare(self, item: Node, kind: str, table: dict[str, tuple[int, int]]) -> None:
        if isinstance(item, Word) and not item.startswith("?"):
            name, arity = item, 0
        else:
            group = expect_group(item, f"a {kind}")
            if not group:
                return
            name, arity = expect_word(group[0], f"the name of a {kind}"), len(self.variables(group[1:]))
        if table.setdefault(str(name), (len(table), arity))[1] != arity:
            raise error(name, f"the {kind} '{name}' is declared twice, with different numbers of arguments.")

    def _checked(self, types: list[Word]) -> frozenset[str]:
        for name in types:
            if name not in self._subtypes:
                raise unknown("type", name, self._subtypes)
        return frozenset(map(str, types)) or frozenset(["object"])

    def _extension(self, types: frozenset[str]) -> Objects:
        if types not in self._extensions:
            below, stack = set(types), list(types)
            while stack:
                fresh = self._subtypes[stack.pop()] - below
                below |= fresh
                stack += fresh
            members = {number for name in below for number in self._members.get(name, ())}
            self._extensions[types] = tuple(self.objects.values() if "object" in below else sorted(members))
        return self._extensions[types]
