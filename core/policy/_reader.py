"""Reads a policy file and checks its form. Nothing here knows the task."""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ssplan.errors import InputError, UsageError, suggestion
from ssplan.files import read_text
from ssplan.policy._labels import normalised
from ssplan.policy._writer import FORMAT, VERSION
from ssplan.settings import Settings

_MAX_BYTES = 1 << 30
_SETTINGS = ("dead_ends", "penalty", "costs", "discount")
_RULE_KEYS = ("state", "action", "atoms")
_MAX_DEPTH = 100


class Rule(NamedTuple):
    state: Any
    action: Any
    atoms: frozenset[str] | None
    """What the rule looks at, in a policy over atoms; `state` is then the set of those that are true."""


class PolicyFile(NamedTuple):
    name: str
    settings: dict[str, Any]
    over_atoms: bool
    rules: list[Rule]


def read_policy(path: Path) -> PolicyFile:
    return parse_policy(read_text(path, "policy file", InputError, _MAX_BYTES), str(path))


def parse_policy(text: str, name: str) -> PolicyFile:
    try:
        return _structure(json.loads(text), name)
    except json.JSONDecodeError as error:
        place = f"{name}, line {error.lineno}, column {error.colno}"
        raise InputError(f"{place}: a policy file is JSON, and this is not: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{name}: values are nested too deeply") from None
    except (ValueError, UsageError) as error:
        raise InputError(f"{name}: {error}") from None


def _structure(data: Any, name: str) -> PolicyFile:
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise ValueError(f'this is no policy file: it lacks "format": "{FORMAT}"')
    if data.get("version") is True or data.get("version") != VERSION:
        raise ValueError(
            f"this ssplan reads policy files of version {VERSION}, not {data.get('version')!r:.40}"
        )
    settings = {setting: data[setting] for setting in _SETTINGS if data.get(setting) is not None}
    # Options could name files, and a policy is only data.
    if Settings.of(settings).dead_ends.options:
        raise ValueError("dead_ends must be a plain name")
    if not isinstance(data.get("rules"), list):
        raise ValueError('"rules" must be a list')
    reader = _RuleReader(data.get("atoms"))
    rules = []
    for number, rule in enumerate(data["rules"], 1):
        try:
            rules.append(reader.read(rule))
        except ValueError as error:
            raise ValueError(f"rule {number}: {error}") from None
    if data.get("atoms") is None and len({rule.atoms is None for rule in rules}) > 1:
        raise ValueError('"atoms" is missing, and not every rule has its own')
    over_atoms = data.get("atoms") is not None or (bool(rules) and rules[0].atoms is not None)
    return PolicyFile(name, settings, over_atoms, rules)


class _RuleReader:
    def __init__(self, atoms: Any) -> None:
        self._spelt = cache(normalised)
        self._shared = cache(lambda atoms: atoms)
        self._atoms = None if atoms is None else self._atom_set(atoms, "atoms")

    def read(self, rule: Any) -> Rule:
        if not isinstance(rule, dict):
            raise ValueError('a rule is an object with "state" and "action"')
        for name in rule:
            # Other keys are left to other tools, but a misspelt one must not change the meaning.
            if name not in _RULE_KEYS and (hint := suggestion(name, set(_RULE_KEYS) - set(rule))):
                raise ValueError(f"there is no key {name!r:.40}.{hint}")
        for name in ("state", "action"):
            if name not in rule:
                raise ValueError(f'"{name}" is missing')
        state, action, atoms = rule["state"], rule["action"], self._atoms
        if rule.get("atoms") is not None:
            atoms = self._shared(self._atom_set(rule["atoms"], "atoms"))
        if atoms is None:
            _check_depth([state, action], 0)
            return Rule(state, action, None)
        true = self._atom_set(state, "state")
        if not true <= atoms:
            raise ValueError(f'{min(true - atoms):.200} is in "state" but not in "atoms"')
        if not isinstance(action, str | None):
            raise ValueError('"action" must be text, such as "(drive truck a b)", or null')
        return Rule(true, None if action is None else self._spelt(action), atoms)

    def _atom_set(self, atoms: Any, name: str) -> frozenset[str]:
        if not isinstance(atoms, list) or not all(isinstance(atom, str) for atom in atoms):
            raise ValueError(f'"{name}" must be a list of atoms, such as ["(at truck a)"]')
        return frozenset(map(self._spelt, atoms))


def _check_depth(data: Any, depth: int) -> None:
    if depth > _MAX_DEPTH:
        raise ValueError("values are nested too deeply")
    for item in data.values() if isinstance(data, dict) else data:
        if isinstance(item, list | dict):
            _check_depth(item, depth + 1)
