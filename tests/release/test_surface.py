"""Every name, parameter, option and plugin of release 0.1.0 is still there."""

import inspect
import json
from importlib import import_module
from pathlib import Path

import pytest
from release import surface

RELEASE = json.loads(Path(__file__).with_name("surface.json").read_text())
VARIADIC = ("var_positional", "var_keyword")


def broken_calls(old, new):
    """Why a call that suited the parameters `old` may not suit `new`, or not mean the same."""
    if old is None or (new is None and not old):
        return []
    if new is None:
        return ["its parameters are unknown"]
    found = {name: (index, kind, default) for index, (name, kind, default) in enumerate(new)}
    faults = [
        f"'{name}' is new and required"
        for name, kind, default in new
        if default == "required" and kind not in VARIADIC and name not in [item[0] for item in old]
    ]
    for index, (name, kind, default) in enumerate(old):
        if kind in VARIADIC:
            if kind not in [item[1] for item in new]:
                faults.append(f"*{name} is gone")
        elif name not in found:
            faults.append(f"'{name}' is gone")
        elif kind != "keyword_only" and found[name][:2] not in [
            (index, kind),
            (index, "positional_or_keyword"),
        ]:
            faults.append(f"'{name}' has moved")
        elif default != "required" and found[name][2] == "required":
            faults.append(f"'{name}' has lost its default")
        elif name.startswith("max_") and default.isdigit() and found[name][2].isdigit():
            faults += [f"the limit '{name}' has fallen"] * (int(found[name][2]) < int(default))
        elif default not in ("required", "optional") and found[name][2] not in (default, "optional"):
            faults.append(f"the default of '{name}' was {default}, and is {found[name][2]}")
    return faults


@pytest.mark.parametrize(
    "changed",
    [
        lambda a, c=1: 0,
        lambda b, a, c=1: 0,
        lambda a, b, c: 0,
        lambda a, b, c=2: 0,
        lambda a, b, *, c=1: 0,
        lambda a, b, c=1, *, d: 0,
    ],
)
def test_a_changed_signature_is_noticed(changed):
    old = surface.parameters(lambda a, b, c=1: 0)
    assert broken_calls(old, surface.parameters(changed))
    assert not broken_calls(old, surface.parameters(lambda a, b=0, c=1, d=2: 0))


def test_the_modules_import():
    assert [import_module(name).__name__ for name in RELEASE["modules"]]


@pytest.mark.parametrize("name", RELEASE["names"])
def test_a_name_keeps_its_members_and_parameters(name):
    module, _, attribute = name.partition(":")
    thing = getattr(import_module(module), attribute)
    old, new = RELEASE["names"][name], surface.describe(thing)
    faults = broken_calls(old.get("parameters"), surface.parameters(thing) if callable(thing) else None)
    faults += [f"it is no {base}" for base in old.get("bases", ()) if base not in new["bases"]]
    for member, parameters in old.get("members", {}).items():
        if member not in new["members"] and not hasattr(thing, member):
            faults.append(f".{member} is gone")
        elif inspect.isroutine(getattr(thing, member, None)) or parameters:
            now = surface.parameters(getattr(thing, member))
            faults += [f".{member}: {fault}" for fault in broken_calls(parameters, now)]
    assert not faults


def test_the_commands_keep_their_arguments_and_options():
    now = surface.commands()
    for name, old in RELEASE["commands"].items():
        assert now[name]["arguments"] == old["arguments"], name
        assert {flag: now[name]["options"].get(flag) for flag in old["options"]} == old["options"], name


def test_the_plugins_keep_their_options_and_promises():
    now = surface.plugins()
    for name, old in RELEASE["plugins"].items():
        assert {option: now[name]["options"].get(option) for option in old["options"]} == old["options"], name
        assert set(old["suffixes"]) <= set(now[name]["suffixes"]), name
        assert "*" in now[name]["admissible_for"] or set(old["admissible_for"]) <= set(
            now[name]["admissible_for"]
        ), name
