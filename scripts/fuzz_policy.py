"""Fuzzes the policy reader, and the matching of its rules, with atheris. Arguments go to libFuzzer.

Any exception but an `SsplanError` is a finding.
"""

import json
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import atheris

with atheris.instrument_imports(include=["ssplan"]):
    import ssplan
    from ssplan.monitor import Monitor
    from ssplan.policy._matching import follow
    from ssplan.policy._reader import parse_policy
    from ssplan.policy._writer import lines

MODELS = [
    Path(__file__).resolve().parent.parent / "examples/delivery/problem.pddl",
    ssplan.Matrices([[[0.5, 0.5], [0, 1]], [[1, 0], [0, 1]]], goals=[1]),
]
SETTINGS: list[dict[str, Any]] = [{}, {"horizon": 5}, {"risk": 0.01}]
RESULTS = [ssplan.solve(model, **settings) for model in MODELS for settings in SETTINGS]
POLICIES = [result.policy for result in RESULTS if result.policy is not None]
TEXTS = ["".join(lines(policy, Monitor())) for policy in POLICIES]
ODD_VALUES: list[Any] = [
    None,
    True,
    0,
    -1,
    1.5,
    10**400,
    float("nan"),
    "",
    "\ud800",
    "()",
    "a:b",
    [],
    [[]],
    {},
]


def grafted(choices: Any) -> str:
    """A valid policy with a few values replaced, since few mutations of bytes are still JSON."""
    root = json.loads(choices.PickValueInList(TEXTS))
    for _ in range(choices.ConsumeIntInRange(1, 4)):
        node = root
        while True:
            keys = (
                [*node, "atoms", "actions", "steps_left", "discount", "name"]
                if isinstance(node, dict)
                else list(range(len(node)))
            )
            key = choices.PickValueInList(keys)
            child = node.get(key) if isinstance(node, dict) else node[key]
            if not (isinstance(child, list | dict) and child and choices.ConsumeBool()):
                break
            node = child
        odd = choices.PickValueInList(
            [*ODD_VALUES, choices.ConsumeUnicode(6), {"name": child}, [child], root]
        )
        node[key] = json.loads(json.dumps(odd))
    return json.dumps(root)


def try_one(data: bytes) -> None:
    text = data.decode(errors="replace") if data[:1] == b"{" else grafted(atheris.FuzzedDataProvider(data))
    for policy in POLICIES:
        with suppress(ssplan.SsplanError):
            follow(parse_policy(text, "policy.json"), policy.ssp, Monitor(), True, policy.countdown)


if __name__ == "__main__":
    with TemporaryDirectory() as corpus:
        for number, text in enumerate(TEXTS):
            Path(corpus, str(number)).write_text(text)
        atheris.Setup([*sys.argv, corpus], try_one)
        atheris.Fuzz()
