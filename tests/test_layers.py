"""The kernel knows no plugin, built-in plugins are strangers to it and each other, and no import is circular.

The sources are read, not imported, so that imports inside functions and cimports count too.
"""

import ast
import io
import re
import tokenize
from functools import cache

import numpy as np
from command_line import ROOT
from scipy.sparse.csgraph import connected_components

from ssplan.registry import Registry

PLUGINS = "ssplan.plugins"
IMPORT = re.compile(
    r"^[ \t]*(?:from +([\w.]+) +c?import +(\([^)]*\)|.*)|c?import +([\w.]+))|import_module\(\"([\w.]+)\"\)",
    re.MULTILINE,
)
FOR_TYPES_ONLY = re.compile(r"^( *)if TYPE_CHECKING:\n(?:\1 +.*\n|\n)*", re.MULTILINE)


def module_of(path):
    root, *parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join([{"core": "ssplan", "plugins": PLUGINS}[root], *parts]).removesuffix(".__init__")


SOURCES = {
    path: module_of(path)
    for root in ("core", "plugins")
    for path in sorted((ROOT / root).rglob("*"))
    if path.suffix in (".py", ".pyx", ".pxd")
}
MODULES = set(SOURCES.values())


def layer_of(module):
    """`kernel`, or the folder in plugins/."""
    return (module + ".").split(".")[2] if module.startswith(PLUGINS) else "kernel"


def imports_in(text):
    """Each imported name of ssplan, in full."""
    for source, names, module, by_call in IMPORT.findall(text):
        listed = [part.split()[0] for part in re.sub(r"#.*|[()]", "", names).split(",") if part.strip()]
        for name in [f"{source}.{item}" for item in listed] or [module or by_call]:
            if name.split(".")[0] == "ssplan" or name.startswith("."):
                yield name


def home_of(name):
    return name if name in MODULES or "." not in name else home_of(name.rpartition(".")[0])


@cache
def tokens_of(path):
    return list(tokenize.generate_tokens(io.StringIO(path.read_text()).readline))


def shown(path):
    return str(path.relative_to(ROOT))


def test_imports_are_found_in_all_their_forms():
    text = """
from ssplan.a cimport (
    B,  # a comment
    _c as c,
)
if TYPE_CHECKING:
    import ssplan.d
def late():
    import ssplan.e, os
    return import_module("ssplan.f")
"""
    assert list(imports_in(FOR_TYPES_ONLY.sub("", text))) == [
        "ssplan.a.B",
        "ssplan.a._c",
        "ssplan.e",
        "ssplan.f",
    ]


def test_the_kernel_imports_no_plugin_and_the_toolkit_no_other():
    faults = [
        f"{shown(path)}: {name}"
        for path, module in SOURCES.items()
        for name in imports_in(path.read_text())
        if name.startswith(".")
        or (layer_of(module) in ("kernel", "shared") and layer_of(name) not in ("kernel", layer_of(module)))
    ]
    assert not faults, "\n".join(faults)


def test_there_is_no_import_cycle():
    needs = {module: set() for module in MODULES}
    for path, module in SOURCES.items():
        needs[module] |= set(map(home_of, imports_in(FOR_TYPES_ONLY.sub("", path.read_text())))) - {module}
    # These inline functions have no module of their own: they are compiled into the search space's.
    for module in {SOURCES[path] for path in ROOT.glob("core/_space/*.pxd")}:
        needs["ssplan.space"] |= needs[module] - {"ssplan.space"}
        needs[module] = set()
    names = sorted(needs)
    edges = np.array([[other in needs[name] for other in names] for name in names])
    labels = connected_components(edges, connection="strong")[1]
    groups = [
        [name for name, own in zip(names, labels, strict=True) if own == label] for label in set(labels)
    ]
    faults = [
        ", ".join(f"{name} -> {other}" for name in group for other in sorted(needs[name] & set(group)))
        for group in groups
        if len(group) > 1
    ]
    assert not faults, "\n".join(faults)


def test_plugins_import_nothing_private_of_the_kernel_or_of_another_kind():
    faults = [
        f"{shown(path)}: {name}"
        for path, module in SOURCES.items()
        for name in imports_in(path.read_text())
        if layer_of(module) not in ("kernel", layer_of(name)) and re.search(r"\._(?!_)", name)
    ]
    assert not faults, "\n".join(faults)


def private_names(path):
    """The private attributes that a file reaches for on other objects, and the private names that it has."""
    used, own = set(), set()
    words = [token.string for token in tokens_of(path) if not IMPORT.match(token.line)]
    for owner, before, word in zip(["", "", *words], ["", *words], words, strict=False):
        if re.fullmatch(r"_[^\W_]\w*", word):
            (used if before == "." and owner != "self" else own).add(word)
    return used, own


def test_plugins_touch_no_private_attribute_of_the_kernel_or_of_another_kind():
    names = {path: private_names(path) for path in SOURCES}
    owned = {layer_of(module): set() for module in MODULES}
    for path, (_, own) in names.items():
        owned[layer_of(SOURCES[path])] |= own
    faults = [
        f"{shown(path)}: .{name}, of {other}"
        for path, (used, _) in names.items()
        if (layer := layer_of(SOURCES[path])) != "kernel"
        for name in sorted(used - owned[layer])
        for other in owned
        if name in owned[other]
    ]
    assert not faults, "\n".join(faults)


def test_the_kernel_names_no_plugin():
    """Docstrings may give examples, and the first release had fields with three of these names."""
    fields = {"penalty", "discount", "gap"}
    plugins = [item.plugin for item in Registry().all() if item.plugin.kind != "command"]
    names = {word for plugin in plugins for word in (plugin.name, *plugin.suffixes)} - fields
    faults = [
        f"{shown(path)}:{token.start[0]}: {token.string}"
        for path, module in SOURCES.items()
        if layer_of(module) == "kernel" and not module.startswith(("ssplan._defaults", "ssplan.testing"))
        for token in tokens_of(path)
        if not token.line.lstrip().startswith(("costs:", "filter:"))  # `auto` and `max` mean other things too
        and token.type == tokenize.STRING
        and token.string[0] in "\"'"
        and ast.literal_eval(token.string) in names
    ]
    assert not faults, "\n".join(faults)


def test_the_tests_mirror_the_sources():
    folders = {path.parent.relative_to(ROOT / "tests") for path in (ROOT / "tests").glob("*/**/test_*.py")}
    own = {"faults", "generated", "release"}
    assert [str(path) for path in folders if str(path) not in own and not (ROOT / path).is_dir()] == []
