"""Describes what the installed ssplan offers to programs, plugins and scripts.

`python tests/release/surface.py > surface.json`, run with a release installed, records that release.
"""

import ast
import inspect
import json
import pkgutil
import subprocess
import sys
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

import click

import ssplan
from ssplan.plugins.commands._dispatch import Commands
from ssplan.plugins.commands.invocation import Invocation
from ssplan.registry import Registry

PLAIN_DATA = (bool, int, float, str, type(None))


def syntax_of(module):
    """The module's source, or for a compiled one its stub."""
    path = Path(module.__file__)
    if path.suffix != ".py":
        path = path.with_name(path.name.partition(".")[0] + ".pyi")
    return ast.parse(path.read_text())


def defined_names(module):
    """The names that a module defines or passes on on purpose; not those that it imports for its own use."""
    names = set(getattr(module, "__all__", ()))
    if module.__name__.startswith("ssplan.plugins."):
        return sorted(names)
    for node in syntax_of(module).body:
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.AnnAssign(ast.Name(name)):
                names.add(name)
            case ast.Assign(targets=[ast.Name(name)]):
                names.add(name)
            case ast.ImportFrom(names=aliases):
                names |= {alias.name for alias in aliases if alias.asname == alias.name}
    return sorted(name for name in names if not name.startswith("_") and hasattr(module, name))


def class_syntax(cls):
    """The definitions of the class and of its bases within ssplan."""
    return [
        node
        for base in cls.__mro__
        if base.__module__.startswith("ssplan")
        for node in ast.walk(syntax_of(sys.modules[base.__module__]))
        if isinstance(node, ast.ClassDef) and node.name == base.__name__
    ]


def members(cls):
    """The class's attributes, those that only its instances have, and the special methods that it defines."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("ssplan")]
    names = {name for base in ours for name in vars(base)}
    for definition in class_syntax(cls):
        names |= {node.target.id for node in definition.body if isinstance(node, ast.AnnAssign)}
        for node in ast.walk(definition):
            match node:
                case ast.Attribute(value=ast.Name("self"), attr=name, ctx=ast.Store()):
                    names.add(name)
    special = {"__call__", "__contains__", "__getitem__", "__iter__", "__len__", "__enter__"}
    return sorted(name for name in names if not name.startswith("_") or name in special)


def parameters(function):
    """Each parameter as its name, its kind, and `required`, `optional` or the default if that is plain."""
    if inspect.isclass(function) and inspect.ismethoddescriptor(function.__init__):
        return compiled_constructor(function)
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return None
    return [
        [item.name, item.kind.name.lower(), default_of(item.default)]
        for item in signature.parameters.values()
    ]


def default_of(value):
    if value is inspect.Parameter.empty:
        return "required"
    return repr(value) if isinstance(value, PLAIN_DATA) else "optional"


def compiled_constructor(cls):
    """A compiled class does not tell its parameters, so they are read from its stub."""
    for definition in class_syntax(cls):
        for node in definition.body:
            if isinstance(node, ast.FunctionDef) and node.name in ("__init__", "__new__"):
                given = node.args
                required = len(given.args) - len(given.defaults)
                return [
                    [item.arg, "positional_or_keyword", "required" if index < required else "optional"]
                    for index, item in enumerate(given.args)
                ][1:] + [
                    [item.arg, "keyword_only", "required" if default is None else "optional"]
                    for item, default in zip(given.kwonlyargs, given.kw_defaults, strict=True)
                ]
    return None


def describe(thing):
    if inspect.isclass(thing) and thing.__module__.startswith("ssplan"):
        routines = {name: getattr(thing, name, None) for name in members(thing)}
        return {
            "bases": [base.__name__ for base in thing.__mro__[1:-1] if not base.__name__.startswith("_")],
            "parameters": parameters(thing),
            "members": {
                name: parameters(item) if callable(item) else None for name, item in routines.items()
            },
        }
    return {"parameters": parameters(thing)} if inspect.isroutine(thing) else {}


def public_modules():
    names = [item.name for item in pkgutil.walk_packages(ssplan.__path__, "ssplan.")]
    names = [name for name in names if "._" not in name and not name.startswith("ssplan.plugins")]
    return sorted({"ssplan", *names, *(entry.value for entry in entry_points(group="ssplan"))})


def commands():
    """For each command line, such as `experiment run`, its arguments and its options."""
    found = {}

    def visit(name, command):
        found[name] = {
            "arguments": [item.nargs for item in command.params if isinstance(item, click.Argument)],
            "options": {
                flag: "flag" if item.is_flag else "value"
                for item in command.params
                if isinstance(item, click.Option)
                for flag in item.opts + item.secondary_opts
            },
        }
        if isinstance(command, click.Group):
            context = click.Context(command)
            for child in command.list_commands(context):
                visit(f"{name} {child}", command.get_command(context, child))

    visit("ssplan", Commands(Invocation([])))
    return found


def plugins():
    listing = subprocess.check_output([sys.executable, "-m", "ssplan", "plugins", "--json", "--no-history"])
    options = {(item["kind"], item["name"]): item["options"] for item in json.loads(listing)}
    return {
        f"{plugin.kind}.{plugin.name}": {
            "options": {item["name"]: item["type"] for item in options[plugin.kind, plugin.name]},
            "suffixes": list(plugin.suffixes),
            "admissible_for": list(plugin.admissible_for),
        }
        for plugin in (item.plugin for item in Registry().all())
    }


def surface():
    modules = [import_module(name) for name in public_modules()]
    return {
        "modules": [module.__name__ for module in modules],
        "names": {
            f"{module.__name__}:{name}": describe(getattr(module, name))
            for module in modules
            for name in defined_names(module)
        },
        "commands": commands(),
        "plugins": plugins(),
    }


if __name__ == "__main__":
    sections = []
    for title, section in surface().items():
        if isinstance(section, dict):
            lines = ",\n".join(f"  {json.dumps(key)}: {json.dumps(item)}" for key, item in section.items())
            sections.append(f'"{title}": {{\n{lines}\n}}')
        else:
            sections.append(f'"{title}": {json.dumps(section)}')
    print("{\n" + ",\n".join(sections) + "\n}")
