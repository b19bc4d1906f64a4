"""Reads a policy file and checks its form. Nothing here knows the task."""

import json
import math
from collections.abc import Iterable
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

from ssplan import log
from ssplan.errors import InputError, UsageError, suggestion
from ssplan.files import read_text
from ssplan.policy._labels import GIVE_UP, normalised
from ssplan.policy._writer import FORMAT, VERSIONS
from ssplan.registry import Registry
from ssplan.settings import Settings

_MAX_BYTES = 1 << 30
_SETTINGS = ("dead_ends", "penalty", "costs", "discount")
_OTHER_KEYS = ("format", "version", "atoms", "rules")
_RULE_KEYS = ("state", "action", "atoms")
_SUM_TOLERANCE = 1e-6
_MAX_DEPTH = 100


class Rule(NamedTuple):
    state: Any
    action: Any
    atoms: frozenset[str] | None
    """What the rule looks at, in a policy over atoms; `state` is then the set of those that are true."""
    chances: dict[str, float] | None = None
    """In place of `action`, for a draw."""
    steps_left: range | None = None


class PolicyFile(NamedTuple):
    name: str
    settings: dict[str, Any]
    over_atoms: bool
    rules: list[Rule]
    version: int = 1


def read_policy(path: Path, registry: Registry | None = None) -> PolicyFile:
    """The file's header and rules. The header may have settings of the registry's plugins."""
    return parse_policy(read_text(path, "policy file", InputError, _MAX_BYTES), str(path), registry)


def parse_policy(text: str, name: str, registry: Registry | None = None) -> PolicyFile:
    try:
        return structure(json.loads(text), name, registry)
    except json.JSONDecodeError as error:
        place = f"{name}, line {error.lineno}, column {error.colno}"
        raise InputError(f"{place}: a policy file is JSON, and this is not: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{name}: values are nested too deeply") from None
    except (ValueError, OverflowError, UsageError) as error:
        raise InputError(f"{name}: {error}") from None


def checked_chances(chances: Iterable[Any]) -> list[float]:
    """A draw's chances, with their rounding taken out."""
    given = list(chances)
    if not all(
        isinstance(each, Real) and not isinstance(each, bool) and 0 <= float(each) <= 1 for each in given
    ):
        raise ValueError("the chances of actions are numbers from 0 to 1")
    if abs((total := math.fsum(given)) - 1) > _SUM_TOLERANCE:
        raise ValueError(f"the chances of the actions sum to {total:.9g}, not 1")
    return [float(each / total) for each in given]


def structure(data: Any, name: str, registry: Registry | None = None) -> PolicyFile:
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise ValueError(f'this is no policy file: it lacks "format": "{FORMAT}"')
    if (version := data.get("version")) is True or version not in VERSIONS:
        raise ValueError(f"this ssplan reads policy files of version 1 or 2, not {version!r:.40}")
    known = list(_SETTINGS)
    if version > 1:
        known += [name for name, setting in Settings.declared(registry).items() if setting.in_policy]
        for unknown in sorted(data.keys() - {*known, *_OTHER_KEYS}):
            log.warning(f"{name}: the header's {unknown!r:.40} is ignored.{suggestion(unknown, known)}")
    settings = {setting: data[setting] for setting in known if data.get(setting) is not None}
    # Options could name files, and a policy is only data.
    if Settings.of(settings, registry).dead_ends.options:
        raise ValueError("dead_ends must be a plain name")
    if not isinstance(data.get("rules"), list):
        raise ValueError('"rules" must be a list')
    reader = _RuleReader(data.get("atoms"), version)
    rules = []
    for number, rule in enumerate(data["rules"], 1):
        try:
            rules.append(reader.read(rule))
        except ValueError as error:
            raise ValueError(f"rule {number}: {error}") from None
    if data.get("atoms") is None and len({rule.atoms is None for rule in rules}) > 1:
        raise ValueError('"atoms" is missing, and not every rule has its own')
    over_atoms = data.get("atoms") is not None or (bool(rules) and rules[0].atoms is not None)
    return PolicyFile(name, settings, over_atoms, rules, int(version))


class _RuleReader:
    def __init__(self, atoms: Any, version: int) -> None:
        self._version, self._keys = version, {*_RULE_KEYS, *(["steps_left"] if version > 1 else [])}
        self._spelt = cache(normalised)
        self._shared = cache(lambda atoms: atoms)
        self._atoms = None if atoms is None else self._atom_set(atoms, "atoms")

    def read(self, rule: Any) -> Rule:
        if not isinstance(rule, dict):
            raise ValueError('a rule is an object with "state" and "action"')
        draws = "actions" in rule and (self._version > 1 or "action" not in rule)
        if draws and "action" in rule:
            raise ValueError('it has both "action" and "actions"')
        for name in rule.keys() - self._keys - {"actions"}:
            # Other keys are left to other tools, but a misspelt one must not change the meaning.
            if hint := suggestion(name, self._keys - set(rule)):
                raise ValueError(f"there is no key {name!r:.40}.{hint}")
        for name in ("state", "actions" if draws else "action"):
            if name not in rule:
                raise ValueError(f'"{name}" is missing')
        state, action, atoms = rule["state"], rule.get("action"), self._atoms
        chances = _draw(rule["actions"]) if draws else None
        steps = _steps(rule.get("steps_left"))
        if steps is None and self._version > 1 and rule.get("steps_left") is not None:
            raise ValueError('"steps_left" must be a whole number, or a range such as [1, 5]')
        if rule.get("atoms") is not None:
            atoms = self._shared(self._atom_set(rule["atoms"], "atoms"))
        if atoms is None:
            _check_depth([state, action], 0)
            return Rule(state, action, None, chances, steps)
        true = self._atom_set(state, "state")
        if not true <= atoms:
            raise ValueError(f'{min(true - atoms):.200} is in "state" but not in "atoms"')
        if not isinstance(action, str | None):
            raise ValueError('"action" must be text, such as "(drive truck a b)", or null')
        return Rule(true, None if action is None else self._spelt(action), atoms, chances, steps)

    def _atom_set(self, atoms: Any, name: str) -> frozenset[str]:
        if not isinstance(atoms, list) or not all(isinstance(atom, str) for atom in atoms):
            raise ValueError(f'"{name}" must be a list of atoms, such as ["(at truck a)"]')
        return frozenset(map(self._spelt, atoms))


def _draw(actions: Any) -> dict[str, float]:
    if not isinstance(actions, dict):
        raise ValueError(f'"actions" must give each its chance, as in {{"(climb)": 0.2, "{GIVE_UP}": 0.8}}')
    return dict(zip(actions, checked_chances(actions.values()), strict=True))


def _steps(given: Any) -> range | None:
    ends = given if isinstance(given, list) else [given, given]
    is_range = len(ends) == 2 and all(type(end) is int for end in ends) and 0 <= ends[0] <= ends[1]
    return range(ends[0], ends[1] + 1) if is_range else None


def _check_depth(data: Any, depth: int) -> None:
    if depth > _MAX_DEPTH:
        raise ValueError("values are nested too deeply")
    for item in data.values() if isinstance(data, dict) else data:
        if isinstance(item, list | dict):
            _check_depth(item, depth + 1)
