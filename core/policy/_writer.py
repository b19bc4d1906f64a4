"""Writes the policy file, a rule to a line. docs/policies.md describes it."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from ssplan.errors import UsageError
from ssplan.ground import GroundSSP
from ssplan.monitor import Monitor
from ssplan.policy._labels import key, plain
from ssplan.policy._table import Table

FORMAT = "ssplan-policy"
VERSION = 1


def lines(policy: Table, monitor: Monitor) -> Iterator[str]:
    header: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION,
        "dead_ends": policy.dead_ends,
        "penalty": policy.penalty,
        "costs": policy.costs,
        "discount": policy.discount,
    }
    yield json.dumps({name: value for name, value in header.items() if value is not None})[:-1] + ",\n"
    if isinstance(policy.ssp, GroundSSP):
        yield f' "atoms": {json.dumps(sorted(filter(None, policy.ssp.task.atoms)))},\n'
        rules = _ground_rules(policy, policy.ssp)
    else:
        rules = _labelled_rules(policy)
    yield ' "rules": ['
    for index, rule in enumerate(rules):
        monitor.poll()
        yield f"{',' if index else ''}\n  {json.dumps(rule)}"
    yield "]}\n"


def _ground_rules(policy: Table, ssp: GroundSSP) -> Iterator[dict[str, Any]]:
    task = ssp.task

    @cache
    def looked_at(forgotten: frozenset[int]) -> dict[str, None]:
        pairs = zip(task.atoms, task.fact_variables.tolist(), strict=True)
        return dict.fromkeys(sorted(atom for atom, variable in pairs if atom and variable not in forgotten))

    name = cache(lambda action: None if action < 0 else ssp.action_label(action))
    for state, action in zip(policy.states.tolist(), policy.actions.tolist(), strict=True):
        true = sorted(ssp.state_label(state))
        if forgotten := ssp.forgotten_variables(state):
            atoms = looked_at(forgotten)
            yield {"atoms": list(atoms), "state": [a for a in true if a in atoms], "action": name(action)}
        else:
            yield {"state": true, "action": name(action)}


def _labelled_rules(policy: Table) -> Iterator[dict[str, Any]]:
    ssp, spellings = policy.ssp, set()
    for state, action in zip(policy.states.tolist(), policy.actions.tolist(), strict=True):
        label = plain(ssp.state_label(state))
        spelling = label if type(label) is int else key(label)
        if spelling in spellings:
            raise UsageError(
                f"cannot save the policy: two states are both spelt {spelling}; give them a repr"
            )
        spellings.add(spelling)
        yield {"state": label, "action": None if action < 0 else plain(ssp.action_label(action))}
