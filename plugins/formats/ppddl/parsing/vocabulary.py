"""The declared names of a task: types, objects, predicates and functions."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from ssplan import log
from ssplan.errors import InputError, suggestion
from ssplan.monitor import Monitor
from ssplan.plugins.formats.ppddl.parsing.lifted_task import EQUALITY, Objects
from ssplan.plugins.formats.ppddl.parsing.syntax import (
    Element,
    Group,
    Word,
    cite,
    error,
    expect_group,
    expect_word,
    unsupported,
    word_at,
)

ACCOUNTS = ("reward", "total-cost")
"""The two functions that need no declaration and no initial value."""

_SUGGESTION_CANDIDATES = 5_000
_MISSPELLING_SIMILARITY = 0.8


def unknown(kind: str, name: Word, known: Collection[str]) -> InputError:
    # Comparing names takes quadratic time.
    candidates = islice(known, _SUGGESTION_CANDIDATES) if len(name) < 100 else ()
    return error(name, f"unknown {kind} '{name}'.{suggestion(name, candidates)}")


def typed_list(items: Sequence[Element]) -> Iterator[tuple[Element, list[Word]]]:
    """Each item of `a b - t c` with its types: none if it is untyped, several for `either`."""
    pending: list[Element] = []
    stream = (item for item in items if item != [])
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
    """Declare the types first, then the objects, and then ask for the objects of a type.

    A type may be used without a declaration. In a domain that declares others it may be misspelt, so it is
    an error wherever that would change the task.
    """

    def __init__(self, monitor: Monitor) -> None:
        self.monitor = monitor
        self.objects: dict[str, int] = {}
        self.predicates: dict[str, tuple[int, int]] = {"=": (EQUALITY, 2)}
        """Each predicate's number and arity."""
        self.functions: dict[str, tuple[int, int]] = {}
        self._subtypes: dict[str, set[str]] = {"object": set()}
        self._undeclared_types: dict[str, Word] = {}
        self._objects_of_undeclared_type: dict[int, Word] = {}
        self._unlike_declared: set[str] = set()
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
            for type_name in self._undeclared(types):
                self._refuse_misspelt(type_name)
                self._objects_of_undeclared_type.setdefault(number, type_name)
            for type_name in types:
                self._members.setdefault(str(type_name), set()).add(number)

    def declare_predicates(self, section: Group) -> None:
        for item in section[1:]:
            self._declare(item, "predicate", self.predicates)

    def declare_functions(self, section: Group) -> None:
        for item, types in typed_list(section[1:]):
            if any(name not in ("number", "int", "integer", "float", "real") for name in types):
                raise unsupported(item, "functions whose values are objects")
            self._declare(item, "function", self.functions)

    def declare_accounts(self) -> None:
        for name in ACCOUNTS:
            self.functions.setdefault(name, (len(self.functions), 0))

    def declare_derived(self, head: Element) -> int:
        """The predicate in the head of a rule, which `:predicates` need not list."""
        self._declare(head, "predicate", self.predicates)
        name = head if isinstance(head, Word) else head.head
        if name in ("", "="):
            raise error(head, "expected a predicate with its variables.")
        return self.predicates[name][0]

    def variables(self, items: Sequence[Element], *, are_parameters: bool) -> list[tuple[Word, Objects]]:
        """Each variable of an action or quantifier, with the objects over which it ranges."""
        variables = []
        for name, types in self._typed_variables(items):
            for type_name in self._undeclared(types):
                if are_parameters and self._declares_types:
                    raise unknown("type", type_name, self._subtypes)
                self._refuse_misspelt(type_name)
            variables.append((name, self._extension(frozenset(map(str, types)) or frozenset(["object"]))))
        return variables

    def check_undeclared_types(self, used_objects: set[int]) -> None:
        """Refuses those of the objects in `:init` and the goal, and warns of the rest."""
        for number, name in self._objects_of_undeclared_type.items():
            if number in used_objects and self._declares_types:
                raise unknown("type", name, self._subtypes)
        if names := list(self._undeclared_types.values()):
            others = f" The same goes for {len(names) - 1:,} more." if len(names) > 1 else ""
            log.warning(cite(names[0], f"the type '{names[0]}' is not declared in :types.{others}"))

    @property
    def _declares_types(self) -> bool:
        return len(self._subtypes) > 1

    def _typed_variables(self, items: Sequence[Element]) -> Iterator[tuple[Word, list[Word]]]:
        for item, types in typed_list(items):
            self.monitor.poll()
            name = expect_word(item, "a variable")
            if not name.startswith("?"):
                raise error(name, f"expected a variable such as '?{name}', but found '{name}'.")
            yield name, types

    def _declare(self, item: Element, kind: str, table: dict[str, tuple[int, int]]) -> None:
        if isinstance(item, Word) and not item.startswith("?"):
            name, arity = item, 0
        else:
            group = expect_group(item, f"a {kind}")
            if not group:
                return
            name, arguments = (
                expect_word(group[0], f"the name of a {kind}"),
                list(self._typed_variables(group[1:])),
            )
            arity = len(arguments)
            self._undeclared([type_name for _, types in arguments for type_name in types])
        if table.setdefault(str(name), (len(table), arity))[1] != arity:
            raise error(name, f"the {kind} '{name}' is declared twice, with different numbers of arguments.")

    def _undeclared(self, types: list[Word]) -> list[Word]:
        """Those of the types that `:types` lacks, which are noted for the warning."""
        undeclared = [name for name in types if name not in self._subtypes]
        for name in undeclared:
            if name.startswith("?"):
                raise error(name, f"expected a type, but found the variable '{name}'.")
            self._undeclared_types.setdefault(str(name), name)
        return undeclared

    def _refuse_misspelt(self, name: Word) -> None:
        if self._declares_types and name not in self._unlike_declared and len(name) < 100:
            from difflib import get_close_matches

            declared = list(islice(self._subtypes, _SUGGESTION_CANDIDATES))
            is_anagram = sorted(name) in map(sorted, declared)
            if is_anagram or get_close_matches(name, declared, 1, _MISSPELLING_SIMILARITY):
                raise unknown("type", name, declared)
            self._unlike_declared.add(name)

    def _extension(self, types: frozenset[str]) -> Objects:
        if types not in self._extensions:
            below, stack = set(types), list(types)
            while stack:
                fresh = self._subtypes.get(stack.pop(), set()) - below
                below |= fresh
                stack += fresh
            members = {number for name in below for number in self._members.get(name, ())}
            self._extensions[types] = tuple(self.objects.values() if "object" in below else sorted(members))
        return self._extensions[types]
