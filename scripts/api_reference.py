"""The page on the Python API, from the installed package's signatures and docstrings.

It imports the package, because the docstrings of compiled classes are in no file that a static tool reads.
"""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from itertools import pairwise
from typing import Any

import attrs

import ssplan
import ssplan.policy
import ssplan.testing
from ssplan.plugins.analyses.rounds._round import Round
from ssplan.plugins.transforms.budget.tradeoff import Corner, Tradeoff
from ssplan.policy._simulation import Simulation

_FIRST = ("solve", "evaluate", "load_policy", "Controller", "Model", "Matrices", "Result", "Policy")
_HANDED_OUT = (
    "result.Progress",
    "run.Run",
    "source.Source",
    "monitor.Monitor",
    "check.Solution",
    "policy.analysis.Evaluation",
    "policy.analysis.ActionValue",
)
"""Classes that users are given, and need not import."""


class _Text(str):
    __repr__ = str.__str__


def page() -> Iterator[str]:
    yield "# Python API"
    yield (
        "`scripts/reference.py` generates this page from the docstrings. [Python](python.md) shows the "
        "library in use, and [write a plugin](../guides/plugins.md) the classes to derive from."
    )
    names = [
        name for name in dict.fromkeys([*_FIRST, *dir(ssplan)]) if name in dir(ssplan) and name[0] != "_"
    ]
    public = {name: getattr(ssplan, name) for name in names if name != "hookimpl"}
    for path in [*(f"policy.{name}" for name in ssplan.policy.__all__ if name != "Policy"), *_HANDED_OUT]:
        module, _, name = path.rpartition(".")
        public[path] = getattr(import_module(f"ssplan.{module}"), name)
    public |= {f"testing.{name}": getattr(ssplan.testing, name) for name in ssplan.testing.__all__}
    public |= {kind.__name__: kind for kind in (Simulation, Tradeoff, Corner, Round)}
    for name, item in public.items():
        if callable(item):
            yield from _section(name, item)


def _section(name: str, item: Any) -> Iterator[str]:
    yield f"## {name}"
    if not inspect.isclass(item):
        yield from (_block(f"ssplan.{name}{_signature(item)}"), _doc(item))
        return
    bases = [base for base in item.__mro__ if base is item or "._" in base.__module__]
    if "__init__" in vars(item) and not attrs.has(item):
        signature = _signature(item.__init__)
        yield "" if signature == "(*args, **kwargs)" else _block(f"ssplan.{name}{signature}")
    yield _doc(item)
    members = {key: text for base in reversed(bases) for key, text in _members(base) if key[0] != "_"}
    entries = [text for text in members.values() if "`: " in text]
    yield "\n".join(entries).strip()
    if bare := [text.removeprefix("- ") for text in members.values() if text not in entries]:
        yield f"{'It also has' if entries else 'It has'} {', '.join(bare)}."


def _members(kind: type) -> Iterator[tuple[str, str]]:
    fields = _field_docs(kind)
    yield from ((name, _entry(name, text)) for name, text in fields.items())
    for name, member in vars(kind).items():
        if inspect.isroutine(member) and not isinstance(member, cached_property):
            yield name, _entry(name + _signature(getattr(kind, name)), _doc(member))
        elif name not in fields and (inspect.isdatadescriptor(member) or isinstance(member, cached_property)):
            yield name, _entry(name, _doc(member))


def _field_docs(kind: type) -> dict[str, str]:
    """The annotated attributes, each with the string that follows it."""
    try:
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(kind))).body
    except (OSError, TypeError):  # It is compiled.
        return {}
    assert isinstance(definition, ast.ClassDef)
    return {
        ast.unparse(node.target): inspect.cleandoc(ast.literal_eval(after.value))
        if isinstance(after, ast.Expr)
        else ""
        for node, after in pairwise([*definition.body, None])
        if isinstance(node, ast.AnnAssign)
    }


def _signature(function: Any) -> str:
    """Without annotations, which the shipped stubs give to an editor."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return "(...)"
    shown = [
        each.replace(
            annotation=each.empty,
            default=each.default if each.default is each.empty else _shown(each.default),
        )
        for each in parameters
        if each.name != "self"
    ]
    return str(inspect.Signature(shown))


def _shown(default: Any) -> _Text:
    return _Text("..." if re.search(r" at 0x", repr(default)) else repr(default))


def _doc(item: Any) -> str:
    text = inspect.cleandoc(item.__doc__ or "")
    return re.sub(r"docs/(\S+\.md)", r"[\1](../\1)", text)


def _entry(head: str, text: str) -> str:
    first, _, rest = text.partition("\n\n")
    entry = f"- `{head}`" + (f": {' '.join(first.split())}" if first else "")
    return f"{entry}\n\n{textwrap.indent(rest, '    ')}\n" if rest else entry


def _block(text: str) -> str:
    return f"```text\n{textwrap.fill(text, 100, subsequent_indent='    ')}\n```"
